// Live clients on bare sockets, which can really stop reading.

import { randomBytes } from "node:crypto";
import { once } from "node:events";
import type { Socket } from "node:net";

import { type App, SIGNED_IN } from "../tools/app.ts";
import { type Headers, dial, requestText } from "../tools/connection.ts";
import { TICK } from "../tools/ticks.ts";

/** The socket is paused: it reads on only when resumed. */
async function open(app: App, path: string, headers: Headers, status: number): Promise<Socket> {
  const socket = await dial(app.url);
  socket.write(requestText(app.url, "GET", path, { ...SIGNED_IN, ...headers }));
  const head = String((await once(socket, "data"))[0]);
  if (!head.startsWith(`HTTP/1.1 ${status}`)) throw new Error(`${path}: ${head}`);
  return socket.pause();
}

/** A page's WebSocket, watching a session. */
export async function watchSession(app: App, sessionId: string): Promise<Socket> {
  const key = randomBytes(16).toString("base64");
  const headers = { connection: "upgrade", upgrade: "websocket", "sec-websocket-version": "13" };
  const socket = await open(app, "/live", { ...headers, "sec-websocket-key": key }, 101);
  const watch = Buffer.from(JSON.stringify({ session_id: sessionId }));
  // One short text frame, masked with zeros.
  socket.write(Buffer.from([0x81, 0x80 | watch.length, 0, 0, 0, 0, ...watch]));
  return socket;
}

/** A run's server-sent events, from an offset in its output. */
export function followRun(app: App, runId: string, from: number): Promise<Socket> {
  return open(app, `/api/v1/runs/${runId}/stream`, { "last-event-id": String(from) }, 200);
}

/** Reads on, and fills the list that it gives with the delay of each new tick. */
export function tickDelays(socket: Socket): number[] {
  const delays: number[] = [];
  let latest = Date.now();
  socket.resume().on("data", (data: Buffer) => {
    for (const [, seconds] of data.toString("latin1").matchAll(TICK)) {
      const printed = Math.floor(Number(seconds) * 1000);
      if (printed <= latest) continue;
      delays.push(Date.now() - printed);
      latest = printed;
    }
  });
  return delays;
}
