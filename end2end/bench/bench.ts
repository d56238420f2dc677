// The benchmark. Run it with scripts/bench.

import { availableParallelism, cpus, loadavg, release, totalmem } from "node:os";

import { benchBrowser } from "./browser/section.ts";
import { benchRepository } from "./repository.ts";
import { benchServer } from "./server/section.ts";
import { benchWide, scenarios } from "./wide/section.ts";

const sections = new Map([
  ["server", benchServer],
  ["browser", benchBrowser],
  ["repository", benchRepository],
  ["wide", () => benchWide(Object.values(scenarios))],
  ...Object.entries(scenarios).map(
    ([name, scenario]) => [name, () => benchWide([scenario])] as const,
  ),
]);

const wanted =
  process.argv.length > 2 ? process.argv.slice(2) : ["server", "browser", "repository", "wide"];
if (!wanted.every((name) => sections.has(name))) {
  console.error(`Usage: scripts/bench [SECTION…]\nSections: ${[...sections.keys()].join(", ")}`);
  process.exit(2);
}

const machine = `${availableParallelism()} cores of ${cpus()[0].model}, ${Math.round(totalmem() / 2 ** 30)} GB`;
console.log(`${machine}, Linux ${release()}. Load at the start: ${loadavg()[0].toFixed(2)}.`);
for (const name of wanted) await sections.get(name)?.();
