// What both halves of the soak check.

import { setTimeout as sleep } from "node:timers/promises";

import type { App, Run } from "../tools/app.ts";
import { descriptors, workingIn, zombiesOf } from "../tools/processes.ts";
import { figure, row, table } from "../tools/table.ts";

export type Check = [name: string, found: string, passed: boolean];

export function report(title: string, checks: Check[]): boolean {
  table(title, ["Check", "Found", "Result"]);
  for (const [name, found, passed] of checks) row(name, found, passed ? "passed" : "**failed**");
  return checks.every(([, , passed]) => passed);
}

/** Passes when there are no faults, and there was something to find them in. */
export function none(name: string, faults: string[], among: number): Check {
  const examples = faults.length > 0 ? `: ${faults.slice(0, 3).join("; ")}` : "";
  return [
    name,
    `${faults.length} of ${figure(among)}${examples}`,
    faults.length === 0 && among > 0,
  ];
}

/** Every item of a paged list. */
export async function everything<Item>(app: App, path: string, key: string): Promise<Item[]> {
  const items = [];
  for (let before = ""; ;) {
    const page = await app.api<Record<string, Item[]> & { next: number | null }>(
      "GET",
      `${path}?limit=500${before}`,
    );
    items.push(...page[key]);
    if (page.next === null) return items;
    before = `&before=${page.next}`;
  }
}

/** Takes each run's id, with the status that it must have now. */
export async function runsKept(app: App, acknowledged: Map<string, string>): Promise<Check[]> {
  const runs = await everything<Run>(app, "/runs", "runs");
  const stored = new Map(runs.map((run) => [run.runId, run.status]));
  const lost = [...acknowledged].filter(([id, status]) => stored.get(id) !== status);
  const described = lost.map(
    ([id, status]) => `${id} is ${stored.get(id) ?? "gone"}, not ${status}`,
  );
  const stuck = runs.filter((run) => run.status === "running").map((run) => run.runId);
  return [
    none("Runs lost or changed", described, acknowledged.size),
    none("Runs left running", stuck, runs.length),
  ];
}

/** The descriptors of a server that has run a command and is at rest. */
export async function restingDescriptors(app: App): Promise<number> {
  await app.api("POST", "/runs", {
    projectId: app.projectId,
    action: { name: "Warm up", command: "seq 50000" },
  });
  // After this many writes the database is first synced, which opens one more file for good.
  for (let write = 0; write < 300; write++)
    await app.api("PATCH", `/sessions/${app.sessionId}`, { name: "Soak" });
  await sleep(500);
  return descriptors(app.pid);
}

/** What is left once the server has had time to tidy up. */
export async function leftovers(app: App, descriptorsBefore: number): Promise<Check[]> {
  // The project's folder is this soak's own, so whatever works in it was started here.
  const strays = () => workingIn(app.project).filter((pid) => pid !== app.pid);
  const look = (): Check[] => {
    const [stray, zombies, open] = [
      strays().length,
      zombiesOf(app.pid).length,
      descriptors(app.pid),
    ];
    return [
      ["Stray processes", String(stray), stray === 0],
      ["Zombies", String(zombies), zombies === 0],
      ["Open descriptors", `${descriptorsBefore} before, ${open} after`, open <= descriptorsBefore],
    ];
  };
  for (let tries = 0; tries < 50 && !look().every(([, , passed]) => passed); tries++)
    await sleep(200);
  const checks = look();
  for (const pid of strays()) process.kill(pid, "SIGKILL");
  return checks;
}
