// Times reading 60 MB of the logs, beside ripgrep on the same file.

import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";

import type { App } from "../tools/app.ts";
import { type Sample, interleave, median } from "../tools/measure.ts";
import { spawned } from "../tools/programs.ts";
import { COMPARISON, compare, ratioAtMost, table } from "../tools/table.ts";
import { mcp } from "../wide/scenario.ts";
import type { Labelled } from "./labelled.ts";

const BYTES = 60e6;
const RUNS = 5;
/** Both are in the last line. They take turns, since the app remembers its latest search. */
const NEEDLES = ["the needle here", "another pin"];

export async function judgeSpeed(app: App, logs: Labelled[]): Promise<void> {
  const all = Buffer.alloc(BYTES, Buffer.concat(logs.map(({ log }) => log)));
  writeFileSync(
    join(app.project, "log"),
    Buffer.concat([all, Buffer.from(`\n${NEEDLES.join()}\n`)]),
  );
  const action = await app.add({ name: "Log", command: "cat log; exit 1" });
  const ripgrep = spawned(app, ["rg", "-aic", NEEDLES[0], "log"]);
  table("60 MB of these logs", COMPARISON);

  let runId = "";
  for (const [work, path, expected] of [
    ["Digest", "digest", "command-run"],
    ["Error list", "diagnostics", '"error"'],
  ]) {
    const [ours, theirs]: number[][] = [[], []];
    for (let count = 0; count < RUNS; count++) {
      ({ runId } = await app.run(action, { sessionId: app.sessionId }));
      await setTimeout(2000);
      ours.push(await app.rest("GET", `/runs/${runId}/${path}`, expected)());
      theirs.push(await ripgrep());
    }
    const medians = [ours, theirs].map(median);
    compare(`${work}, two seconds after the run`, medians, "ripgrep", ratioAtMost(3));
  }

  const tools = await mcp(app);
  const { lineCount } = await app.api<{ lineCount: number }>("GET", `/runs/${runId}/lines`);
  const doors: Record<string, (from: number, search: string, expected: string) => Sample> = {
    "the viewer": (from, search, expected) =>
      app.rpc("read_log", expected, {
        run_id: runId,
        query: { search, window: { Around: from }, target: { Match: 0 }, goes_to_target: true },
      }),
    REST: (from, search, expected) =>
      app.rest(
        "GET",
        `/runs/${runId}/lines?from=${from}&search=${encodeURIComponent(search)}`,
        expected,
      ),
    MCP: (fromLine, search, expected) =>
      tools("tools/call", expected, {
        name: "read_run_log",
        arguments: { runId, fromLine, search },
      }),
  };
  let turn = 0;
  for (const [name, door] of Object.entries(doors)) {
    const page = () => {
      const line = 1 + ((++turn * 104_729) % lineCount);
      return door(line, "", String(line))();
    };
    compare(
      `A page, in ${name}`,
      await interleave([page, ripgrep], 15),
      "ripgrep",
      ratioAtMost(0.7),
    );
    const search = () => door(1, NEEDLES[++turn % 2], NEEDLES[turn % 2])();
    compare(
      `Search, in ${name}`,
      await interleave([search, ripgrep], 15),
      "ripgrep",
      ratioAtMost(3),
    );
  }
}
