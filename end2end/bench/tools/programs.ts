// Measures with hyperfine and wrk, where Node would be slower than what it times.

import { execFile } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";

import { type App, SIGNED_IN } from "./app.ts";
import type { Sample } from "./measure.ts";

const execute = promisify(execFile);
const quote = (word: string) => `'${word.replaceAll("'", "'\\''")}'`;

/** The median time of a program, started with no shell between. It must succeed. */
export function spawned(app: App, words: string[], { runs = 1, output = "pipe" } = {}): Sample {
  const file = join(app.scratch, "hyperfine.json");
  const options = ["-N", `--runs=${runs}`, `--output=${output}`, `--export-json=${file}`];
  return async () => {
    await execute("hyperfine", [...options, words.map(quote).join(" ")], app.surroundings);
    return (
      (JSON.parse(readFileSync(file, "utf8")) as { results: { median: number }[] }).results[0]
        .median * 1000
    );
  };
}

/** Replies a second, over two seconds. Every one must be a success. */
export function rate(app: App, method: string, url: string, connections: number): Sample {
  const script = join(app.scratch, `${method}.lua`);
  writeFileSync(script, `wrk.method = "${method}"`);
  const options = [
    "-t1",
    `-c${connections}`,
    "-d2s",
    "-s",
    script,
    "-H",
    `authorization: ${SIGNED_IN.authorization}`,
  ];
  return async () => {
    const { stdout } = await execute("wrk", [...options, url]);
    const found = /Requests\/sec: +([\d.]+)/.exec(stdout);
    if (!found || /Non-2xx|Socket errors/.test(stdout))
      throw new Error(`Requests failed:\n${stdout}`);
    return Number(found[1]);
  };
}
