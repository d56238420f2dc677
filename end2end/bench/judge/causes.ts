// Runs each log through the app as a failure, and looks for its labelled lines.

import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { stripVTControlCharacters } from "node:util";

import type { App } from "../tools/app.ts";
import { median } from "../tools/measure.ts";
import { figure, row, table } from "../tools/table.ts";
import type { Labelled } from "./labelled.ts";

interface Judged {
  file: string;
  digest: boolean;
  tail: boolean;
  card: boolean;
  bytes: number;
}

const squeezed = (text: string) => text.replace(/\s/g, "");

export async function judgeCauses(app: App, logs: Labelled[]): Promise<void> {
  const pairs = logs.filter(({ passing }) => passing);
  const sets = [
    ["Alone", logs.map((log) => ({ ...log, passing: undefined }))],
    ["After a passing run", pairs],
  ] as const;
  const columns = ["Logs", "Digest keeps the cause", "`tail` of that size", "Card has it"];
  table("Finding the cause", ["Run", ...columns, "Median digest"]);
  const misses = [];
  for (const [name, set] of sets.filter(([, set]) => set.length > 0)) {
    const all: Judged[] = [];
    for (const log of set) all.push(await judge(app, log));
    const shares = (["digest", "tail", "card"] as const).map((what) => {
      const count = all.filter((judged) => judged[what]).length;
      return `${count} (${Math.round((100 * count) / all.length)}%)`;
    });
    const size = `${figure(median(all.map(({ bytes }) => bytes)))} bytes`;
    row(name, String(all.length), ...shares, size);
    for (const what of ["digest", "card"] as const) {
      const files = all.filter((judged) => !judged[what]).map(({ file }) => file);
      if (files.length > 0) misses.push(`- ${name}, the ${what} misses: ${files.join(", ")}`);
    }
  }
  console.log(`\n${misses.join("\n")}`);
}

async function judge(app: App, { file, log, passing, expected }: Labelled): Promise<Judged> {
  const action = await app.add({ name: "Log", command: 'cat log; exit "$(<code)"' });
  const run = async (printed: Buffer, code: number) => {
    writeFileSync(join(app.project, "log"), printed);
    app.write("code", String(code));
    return `/runs/${(await app.run(action, { sessionId: app.sessionId })).runId}`;
  };
  if (passing) await run(passing, 0);
  const path = await run(log, 1);
  const { digest } = await app.api<{ digest: string }>("GET", `${path}/digest`);
  const output = digest.slice(
    digest.indexOf("\nOutput:\n") + 9,
    digest.lastIndexOf("</command-run>"),
  );
  const tail = Buffer.from(stripVTControlCharacters(log.toString())).subarray(
    -Buffer.byteLength(output),
  );

  const labels = expected.map((line) => squeezed(line.slice(0, 200))).filter(Boolean);
  const keeps = (text: string) => labels.every((label) => text.includes(label));
  const named = await cardLines(app, path);
  await app.api("DELETE", `/quick-actions/${action}`);
  return {
    file,
    digest: keeps(squeezed(output)),
    tail: keeps(squeezed(tail.toString())),
    card: named.some((line) => labels.some((label) => squeezed(line).includes(label))),
    bytes: Buffer.byteLength(digest),
  };
}

/** What each of the card's errors says, and the line of the log that it points at. */
async function cardLines(app: App, path: string): Promise<string[]> {
  type Errors = { errors?: { line: number; message: string }[] };
  let { errors } = await app.api<Errors>("GET", path);
  // Those of a large log come after the run's end.
  for (let tries = 0; !errors && tries < 10; tries++) {
    await new Promise((resolve) => setTimeout(resolve, 100));
    ({ errors } = await app.api<Errors>("GET", path));
  }
  const found = [];
  for (const { line, message } of errors ?? []) {
    const page = await app.api<{ lines: { text: string }[] }>(
      "GET",
      `${path}/lines?from=${line}&limit=1`,
    );
    found.push(message, page.lines[0].text);
  }
  return found;
}
