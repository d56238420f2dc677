// The kinds of run in the soak, and how each must end.

import { setTimeout as sleep } from "node:timers/promises";

import type { App, Run } from "../tools/app.ts";
import type { Connection } from "../tools/connection.ts";
import { type Random, pick } from "./random.ts";

/** A tree with a member outside its process group. Left alone, it would outlast the soak. */
export const TREE = "sleep 900 & setsid sleep 900 & wait";

const KINDS = [
  { name: "quick", share: 15, command: "echo hi", status: "succeeded", ending: "hi\n" },
  { name: "failing", share: 1, command: "echo no; exit 3", status: "failed", ending: "no\n" },
  {
    name: "noisy",
    share: 2,
    command: "seq 5000 >&2; seq 200000",
    status: "succeeded",
    ending: "\n200000\n",
  },
  { name: "timed out", share: 1, command: TREE, timeoutMs: 50, status: "timed_out", ending: "" },
  { name: "stopped", share: 1, command: TREE, status: "cancelled", ending: "" },
];

export class Mix {
  /** The status that each run ended with. */
  readonly acknowledged = new Map<string, string>();
  readonly wrong: string[] = [];
  private readonly deck: ((typeof KINDS)[number] & { path: string })[] = [];

  static async on(app: App): Promise<Mix> {
    const mix = new Mix();
    for (const kind of KINDS) {
      const { name, command, timeoutMs, share } = kind;
      const path = app.runPath(await app.add({ name, command, timeoutMs }));
      mix.deck.push(...Array.from({ length: share }, () => ({ ...kind, path })));
    }
    return mix;
  }

  /** Does one run to its end, and gives its kind. */
  async run(connection: Connection, sessionId: string, random: Random): Promise<string> {
    const { name, path, status, ending } = pick(random, this.deck);
    let run = await connection.api<Run>("POST", path, { sessionId, wait: name !== "stopped" });
    if (name === "stopped") {
      await sleep(random() * 30);
      run = await connection.api<Run>("POST", `/runs/${run.runId}/cancel`);
    }
    this.acknowledged.set(run.runId, run.status);
    if (run.status !== status || !run.stdout.endsWith(ending)) {
      this.wrong.push(
        `a ${name} run is ${run.status} after ${JSON.stringify(run.stdout.slice(-20))}`,
      );
    }
    return name;
  }
}
