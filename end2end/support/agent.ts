import { spawnSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { join, resolve } from "node:path";

import type { Server } from "./server.ts";

const script = resolve(import.meta.dirname, "../agents/scripted-agent.mjs");

/** The scripted agent's command line. It keeps its log beside the project's folder. */
export const scriptedAgent = (flags = "") =>
  `'${process.execPath}' '${script}' --log ../agent.log ${flags}`.trim();

export async function attach(server: Server, command: string): Promise<void> {
  await server.api("PUT", "/agent", { command });
}

function log<Entry>(server: Server): Entry[] {
  const file = join(server.scratch, "agent.log");
  const lines = existsSync(file) ? readFileSync(file, "utf8").split("\n").slice(0, -1) : [];
  return lines.map((line) => JSON.parse(line) as Entry);
}

/** Each start of the agent's process. */
export const starts = (server: Server) =>
  log<{ pid: number; cwd: string; env: Record<string, string> }>(server).filter(({ pid }) => pid);

/** The text blocks of each prompt that the agent was sent. */
export const turns = (server: Server) =>
  log<{ method?: string; params: { prompt: { text: string }[] } }>(server)
    .filter(({ method }) => method === "session/prompt")
    .map(({ params }) => params.prompt.map(({ text }) => text));

/** A process that has ended, and that nobody has collected yet, does not count. */
export function isAlive(pid: number): boolean {
  return /^\s*[^Z\s]/.test(
    spawnSync("ps", ["-o", "stat=", "-p", String(pid)], { encoding: "utf8" }).stdout,
  );
}
