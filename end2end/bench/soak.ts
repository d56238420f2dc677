// The soak. Run it with scripts/soak.

import { randomInt } from "node:crypto";

import { report } from "./soak/checks.ts";
import { soakKills } from "./soak/kills.ts";
import { soakLoad } from "./soak/load.ts";

const [runs = 10_000, kills = 200, ...rest] = process.argv.slice(2).map(Number);
const seed = Number(process.env.SEED || randomInt(1e9));
if (![runs, kills, seed].every(Number.isInteger) || runs < 200 || kills < 1 || rest.length > 0) {
  console.error(
    "Usage: [SEED=NUMBER] scripts/soak [RUNS [KILLS]], with at least 200 runs and one kill",
  );
  process.exit(2);
}

console.log(`\`SEED=${seed} scripts/soak ${runs} ${kills}\``);
const passed = [
  report("Checks after the load", await soakLoad(runs, seed)),
  report(`Checks after ${kills} KILLs`, await soakKills(kills, seed)),
];
console.log(`\nIt took ${Math.round(process.uptime())} s.`);
process.exitCode = passed.every(Boolean) ? 0 : 1;
