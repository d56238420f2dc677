import { writeFileSync } from "node:fs";
import { join } from "node:path";

import { clickUntilChange, load } from "../tools/pages.ts";
import { type Scenario, cli, html, mcp } from "./scenario.ts";

const NEEDLE = "cannot find value";

/** A coloured build log with few equal lines, some warnings, and one error in the middle. */
function buildLog(bytes: number): string[] {
  const lines = [];
  for (let n = 0, length = 0; length < bytes; length += lines[n++].length) {
    const name = (Math.imul(n, 2654435761) >>> 0).toString(36);
    if (n % 1000 === 999)
      lines.push(`src/${name}.c:${n % 400}:5: warning: unused variable '${name}'\n`);
    else if (n % 3) lines.push(`test suite::${name}::keeps_its_order ... ok (${n % 97} ms)\n`);
    else lines.push(`\x1b[1;32m   Compiling\x1b[0m ${name} v0.${n % 30}.${n % 7}\n`);
  }
  return lines.with(lines.length >> 1, `src/main.c:7:3: error: ${NEEDLE} 'total'\n`);
}

export const log: Scenario = {
  title: "A large log",
  sizes: [2, 64],
  unit: "MB",
  async prepare(app, size, page) {
    const lines = buildLog(size * 1e6);
    writeFileSync(join(app.project, "build.log"), lines.join(""));
    const build = await app.add({ name: "Build", command: "cat build.log" });
    const { runId } = await app.run(build, { sessionId: app.sessionId });
    const [tools, path, chat] = [await mcp(app), `/runs/${runId}`, `/sessions/${app.sessionId}`];
    const view = (window: unknown, expected: string, search = "") =>
      app.rpc("read_log", expected, { run_id: runId, query: { search, window } });
    const read = (expected: string, options: object) =>
      tools("tools/call", expected, { name: "read_run_log", arguments: { runId, ...options } });
    const open = () => load(page, chat, ".page-turn");

    return [
      ["Open its card", "HTML", "flat", html(app, chat, "Compiling")],
      ["Get the result", "REST", "flat", app.rest("GET", path, "Compiling")],
      ["Copy", "server function", "flat", app.rpc("run_output", "Compiling", { run_id: runId })],
      ["View the start", "server function", "flat", view({ Around: 1 }, "Compiling")],
      ["View the middle", "server function", "flat", view({ Around: lines.length >> 1 }, NEEDLE)],
      ["View the end", "server function", "flat", view("End", "Compiling")],
      [
        "View the middle",
        "REST",
        "flat",
        app.rest("GET", `${path}/lines?from=${1 + (lines.length >> 1)}`, NEEDLE),
      ],
      ["View the start", "MCP", "flat", read("Compiling", {})],
      [
        "View the start",
        "page",
        "flat",
        () => open().then(() => clickUntilChange(page, ".page-turn", ".lines")),
      ],
      ["The same search again", "server function", "flat", view("End", '"match_count":1', NEEDLE)],
      [
        "Search",
        "REST",
        "linear",
        app.rest("GET", `${path}/lines?search=${encodeURIComponent(NEEDLE)}`, NEEDLE),
      ],
      ["Search", "MCP", "linear", read(NEEDLE, { search: NEEDLE })],
      ["Diagnostics", "REST", "flat", app.rest("GET", `${path}/diagnostics`, "unused variable")],
      ["Digest", "REST", "flat", app.rest("GET", `${path}/digest`, NEEDLE)],
      ["Download", "REST", "linear", app.rest("GET", `${path}/log`, NEEDLE)],
      ["Print it", "REST", "linear", app.rest("POST", app.runPath(build), '"status":"succeeded"')],
      ["Print it", "CLI", "linear", cli(app, "run", "Build")],
    ];
  },
};
