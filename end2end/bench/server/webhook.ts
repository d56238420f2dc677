// The baseline server: `webhook` runs a command for each request, returns its output and records nothing.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

import type { App } from "../tools/app.ts";
import { Connection } from "../tools/connection.ts";

export const HOOK = "/hooks/run";

async function freePort(): Promise<number> {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address() as AddressInfo;
  await once(server.close(), "close");
  return port;
}

export async function startWebhook(app: App, command: string) {
  const [file, port] = [join(app.scratch, "hooks.json"), await freePort()];
  const hook = {
    id: "run",
    "execute-command": "/bin/bash",
    "pass-arguments-to-command": ["-c", command].map((name) => ({ source: "string", name })),
    "include-command-output-in-response": true,
  };
  writeFileSync(file, JSON.stringify([hook]));
  const options = ["-hooks", file, "-ip", "127.0.0.1", "-port", String(port)];
  const child = spawn("webhook", options, { ...app.surroundings, stdio: "ignore" });
  const url = `http://127.0.0.1:${port}`;
  const connection = new Connection({ url });
  while (!(await connection.send("GET", "/").catch(() => false))) {
    if (child.exitCode !== null) throw new Error(`webhook exited with ${child.exitCode}`);
    await sleep(20);
  }
  return { url, connection, pid: Number(child.pid), [Symbol.dispose]: () => void child.kill() };
}
