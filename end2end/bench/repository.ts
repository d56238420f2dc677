// Following a repository's changes, beside `git status` in the same repository.

import { readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";

import { attach, scriptedAgent } from "../support/agent.ts";
import { App } from "./tools/app.ts";
import { type Sample, interleave, median, timed } from "./tools/measure.ts";
import { memory } from "./tools/processes.ts";
import { spawned } from "./tools/programs.ts";
import {
  COMPARISON,
  atMost,
  compare,
  figure,
  megabytes,
  ratioAtMost,
  row,
  table,
} from "./tools/table.ts";

const CHANGED = 5;
const IDLE_SECONDS = 60;
const fileOf = (n: number) =>
  `packages/part-${Math.floor(n / 500)}/src/area-${Math.floor(n / 12)}/file-${n}.ts`;

interface Message {
  id: number;
  role: string;
  timestamp: number;
  files?: unknown[];
}

export async function benchRepository(): Promise<void> {
  for (const size of [500, 50_000]) await benchSize(size);
}

async function benchSize(size: number): Promise<void> {
  await using app = await new App().open();
  for (let n = 0; n < size; n++) app.write(fileOf(n), `export const value = ${n};\n`.repeat(40));
  // Git reads again each file that is no older than its index.
  await sleep(2100);
  app.commit();
  const changed = Array.from({ length: CHANGED }, (_, n) => fileOf((n * size) / CHANGED));
  for (const file of changed) app.write(file, "export {};\n");
  await attach(app, scriptedAgent());
  const status = spawned(app, ["git", "status", "--porcelain"]);
  const uncommitted = app.rest("GET", `/projects/${app.projectId}/changes`, changed[0]);
  const versus = async (work: string, sample: Sample, target?: number) => {
    // What the watcher does after a change would land on the next sample.
    const rested = (sample: Sample) => () => sleep(1500).then(sample);
    const medians = await interleave([rested(sample), rested(status)], 9);
    compare(work, medians, "git status", target && size > 500 ? ratioAtMost(target) : undefined);
  };

  table(`A repository of ${figure(size)} files, ${CHANGED} of them changed`, COMPARISON);
  compare("The first look, once for a folder", [await uncommitted(), await status()], "git status");
  await versus(
    "From a prompt to the agent's first word",
    async () => {
      const sent = Date.now();
      return (await turn(app, "say hi", "assistant"))[1].timestamp - sent;
    },
    1.5,
  );
  let card = 0;
  await versus(
    "From a turn's last word to its card",
    async () => {
      const [word, changes] = await turn(
        app,
        `shell date +%N | tee ${changed.join(" ")}`,
        "changes",
      );
      if (changes.files?.length !== CHANGED) throw new Error("The card is wrong");
      card = changes.id;
      return changes.timestamp - word.timestamp;
    },
    2,
  );
  const revert = `/sessions/${app.sessionId}/messages/${card}/revert`;
  await versus("Revert", async () => {
    await app.api("DELETE", revert);
    await sleep(1500);
    return app.rest("POST", revert, '"reverted":true')();
  });
  await versus("The uncommitted files, with their counts", uncommitted);
  await benchVerify(app, changed[0]);

  await sleep(3000);
  const before = processorMs(app.pid);
  await sleep(IDLE_SECONDS * 1000);
  const share = (processorMs(app.pid) - before) / IDLE_SECONDS / 10;
  row(
    "Watching, idle",
    `${figure(share)}% of a core`,
    "",
    "",
    "under 1%",
    share < 1 ? "met" : "**missed**",
  );
  row(
    "Memory, now and at peak",
    [memory(app.pid, "VmRSS"), memory(app.pid, "VmHWM")].map(megabytes).join(", "),
    "",
    "",
    "",
    "",
  );
}

async function benchVerify(app: App, file: string): Promise<void> {
  const startOf = async (verify: boolean): Promise<Sample> => {
    const action = await app.add({ name: "Clock", command: "echo $EPOCHREALTIME", verify });
    return async () => {
      await sleep(100);
      const pressed = performance.timeOrigin + performance.now();
      return Number((await app.run(action)).stdout) * 1000 - pressed;
    };
  };
  const starts = await interleave([await startOf(true), await startOf(false)], 31);
  compare("The start of a `verify` run", starts, "any other run", ratioAtMost(1.25));

  const action = await app.add({ name: "True", command: "true", verify: true });
  const waits = [];
  for (let n = 0; n < 5; n++) {
    const { runId } = await app.run(action);
    app.write(file, `${n}`);
    waits.push(
      await timed(async () => {
        while (!(await app.api<{ stale: boolean }>("GET", `/runs/${runId}`)).stale) await sleep(10);
      }),
    );
  }
  const limit = atMost(2000);
  row(
    "From an edit to `stale`",
    `${figure(median(waits))} ms`,
    "",
    "",
    limit.text,
    limit.isMet(median(waits), 0) ? "met" : "**missed**",
  );
}

/** Gives the last two messages, once the last has this role. */
async function turn(app: App, text: string, role: string): Promise<Message[]> {
  await app.api("POST", `/sessions/${app.sessionId}/prompt`, { text });
  for (;;) {
    await sleep(250);
    const { messages } = await app.api<{ messages: Message[] }>(
      "GET",
      `/sessions/${app.sessionId}/messages?limit=2`,
    );
    if (messages.at(-1)?.role === role) return messages;
  }
}

/** With that of the programs that it has run, such as git. */
function processorMs(pid: number): number {
  const ticks = readFileSync(`/proc/${pid}/stat`, "utf8").split(") ")[1].split(" ").slice(11, 15);
  return 10 * ticks.reduce((sum, count) => sum + Number(count), 0);
}
