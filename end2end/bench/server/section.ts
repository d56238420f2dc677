// A run over REST, throughput, memory and start-up.

import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

import { KEY } from "../../support/server.ts";
import { App } from "../tools/app.ts";
import { timeOf } from "../tools/connection.ts";
import { type Sample, interleave } from "../tools/measure.ts";
import { memory } from "../tools/processes.ts";
import { rate, spawned } from "../tools/programs.ts";
import {
  COMPARISON,
  atMost,
  compare,
  figure,
  megabytes,
  ratioAtLeast,
  ratioAtMost,
  table,
} from "../tools/table.ts";
import { HOOK, startWebhook } from "./webhook.ts";

const ECHO = "echo hi";
const SEQ = "seq 150000";
const FLOOD =
  "yes 'A line of output, about as long as a build tool would print.' | head -c 500000000";

const perSecond = (value: number) => `${figure(value)}/s`;

export async function benchServer(): Promise<void> {
  await using app = await new App().open();
  using webhook = await startWebhook(app, ECHO);
  const sizes = (field: Parameters<typeof memory>[1]) =>
    [app.pid, webhook.pid].map((pid) => memory(pid, field));
  const add = (command: string) => app.add({ name: command, command, timeoutMs: 120_000 });
  const [echo, seq, flood] = [await add(ECHO), await add(SEQ), await add(FLOOD)];
  for (let count = 4; count <= 20; count++) await add(`make target-${count}`);
  await visit(app);
  const [idle, idleAnonymous] = [sizes("VmRSS"), sizes("RssAnon")];

  table("Server", COMPARISON);
  const runEcho = app.rest("POST", app.runPath(echo), '"stdout":"hi\\n"');
  const callHook = () => timeOf(webhook.connection.send("POST", HOOK), "hi\n");
  const bash = spawned(app, ["bash", "-c", ECHO], { runs: 20 });
  compare(
    "`echo hi` over REST, recorded",
    await interleave([runEcho, callHook], 500),
    "webhook",
    ratioAtMost(1.15),
  );
  compare("The same", await interleave([runEcho, bash], 25), "a direct spawn");

  const runs = [`${app.url}/api/v1${app.runPath(echo)}`, webhook.url + HOOK].map((url) =>
    rate(app, "POST", url, 8),
  );
  compare("The same, 8 clients", await interleave(runs, 3), "webhook", ratioAtLeast(1), perSecond);
  compare(
    "The same, with 400 ms and 150 KB of functions in both `.bash_profile` and `.zshrc`",
    await withSlowProfile(),
    "no profile",
    ratioAtMost(1.3),
  );

  const seqs = [
    app.rest("POST", app.runPath(seq), '150000\\n"'),
    spawned(app, ["bash", "-c", SEQ]),
  ];
  compare("`seq 150000` (1 MB)", await interleave(seqs, 41), "a direct spawn", ratioAtMost(2));
  const piped = spawned(app, ["bash", "-c", `${FLOOD} | cat`], { output: "null" });
  const floods = [app.rest("POST", app.runPath(flood), '"status":"succeeded"'), piped];
  compare(
    "500 MB of output",
    await interleave(floods, 5, 15_000),
    "piped to `cat`",
    ratioAtMost(1.75),
  );

  const lists = ["quick-actions", "health"].map((path) =>
    rate(app, "GET", `${app.url}/api/v1/${path}`, 32),
  );
  const listTarget = {
    text: "at least two thirds, and 50,000/s",
    isMet: (value: number, ratio: number) => ratio >= 2 / 3 && value >= 50_000,
  };
  compare(
    "List of 20 actions, 32 connections",
    await interleave(lists, 3),
    "`/health`",
    listTarget,
    perSecond,
  );

  compare("Memory when idle (VmRSS)", idle, "webhook", atMost(30e6, megabytes), megabytes);
  compare("Of that, not mapped files (RssAnon)", idleAnonymous, "webhook", undefined, megabytes);
  compare(
    "Memory at peak over the rows above (VmHWM)",
    sizes("VmHWM"),
    "webhook",
    atMost(60e6, megabytes),
    megabytes,
  );
  compare("RssAnon after them", sizes("RssAnon"), "webhook", undefined, megabytes);

  const [first, again, spawn] = await interleave([firstStart, app.restart, bash], 15);
  compare(
    "Start to first reply, new data folder",
    [first, spawn],
    "a spawn of bash",
    ratioAtMost(25),
  );
  compare(
    "The same, with the runs above stored",
    [again, spawn],
    "a spawn of bash",
    ratioAtMost(25),
  );
}

/** Signs in by the link, gets one page, and lets the server come to rest. */
async function visit(app: App): Promise<void> {
  const signedIn = await fetch(`${app.url}/?token=${KEY}`, { redirect: "manual" });
  const cookie = signedIn.headers.getSetCookie()[0].split(";")[0];
  const page = await fetch(`${app.url}/sessions/${app.sessionId}`, { headers: { cookie } });
  if (!(await page.text()).includes('role="toolbar"')) throw new Error("The page has no toolbar");
  await sleep(1000);
}

/** Two new servers that differ only in the profile. */
async function withSlowProfile(): Promise<number[]> {
  await using slow = new App({
    SHELL: execFileSync("which", ["zsh"], { encoding: "utf8" }).trim(),
  });
  await using plain = new App();
  const body = 'if [ -n "$1" ]; then echo "a line of a version manager: $1"; fi\n'.repeat(8);
  const functions = Array.from({ length: 300 }, (_, n) => `tool_${n}() {\n${body}}\n`).join("");
  for (const file of [".bash_profile", ".zshrc"])
    writeFileSync(join(slow.home, file), `sleep 0.4\n${functions}export PROFILE_WAS=read\n`);
  const samples = [];
  for (const app of [await slow.open(), await plain.open()]) {
    const id = await app.add({ name: "Echo", command: "echo hi" });
    const check = await app.add({ name: "Check", command: "echo [$PROFILE_WAS]" });
    await app.rest("POST", app.runPath(check), app === slow ? "[read]" : "[]")();
    samples.push(app.rest("POST", app.runPath(id), '"hi\\n"'));
  }
  return await interleave(samples, 300);
}

const firstStart: Sample = async () => {
  await using app = new App();
  return await app.restart();
};
