// One kept-alive HTTP connection, on a bare socket: Node's own clients add more than a quick reply costs.

import { once } from "node:events";
import { type Socket, connect } from "node:net";

export type Headers = Record<string, string>;

export interface Reply {
  /** From writing the request to the reply's last byte. */
  ms: number;
  head: string;
  text: string;
}

/** The server answered, and not with success. */
export class Refusal extends Error {}

export async function dial(url: string): Promise<Socket> {
  const { hostname, port } = new URL(url);
  const socket = connect({ host: hostname, port: Number(port), noDelay: true });
  await once(socket, "connect");
  // Each user notices the close that follows.
  return socket.on("error", () => {});
}

export function requestText(
  url: string,
  method: string,
  path: string,
  headers: Headers,
  body = "",
): string {
  const all = { host: new URL(url).host, "content-length": Buffer.byteLength(body), ...headers };
  const lines = Object.entries(all).map(([name, value]) => `${name}: ${value}\r\n`);
  return `${method} ${path} HTTP/1.1\r\n${lines.join("")}\r\n${body}`;
}

const LAST_CHUNK = "\r\n0\r\n\r\n";
const PATIENCE_MS = 60_000;

/** Gathers one reply, and copies nothing until it has ended. */
function receive(socket: Socket): Promise<{ endedAt: number; head: string; pieces: Buffer[] }> {
  return new Promise((done, failed) => {
    const pieces: Buffer[] = [];
    let [head, tail, missing] = ["", "", 0];
    const onClose = () => failed(new Error("The connection closed, or the reply took too long"));
    socket.once("close", onClose).on("data", function onData(piece: Buffer) {
      if (!head) {
        head = piece.toString("latin1", 0, piece.indexOf("\r\n\r\n") + 4);
        piece = piece.subarray(head.length);
        missing = isChunked(head)
          ? Infinity
          : Number(/^content-length: (\d+)/im.exec(head)?.[1] ?? 0);
        tail = "\r\n";
      }
      pieces.push(piece);
      missing -= piece.length;
      tail = (tail + piece.subarray(-LAST_CHUNK.length).toString("latin1")).slice(
        -LAST_CHUNK.length,
      );
      if (missing === Infinity ? tail !== LAST_CHUNK : missing > 0) return;
      done({ endedAt: performance.now(), head, pieces });
      socket.off("close", onClose).off("data", onData);
    });
  });
}

const isChunked = (head: string) => /^transfer-encoding: chunked/im.test(head);

function unchunk(body: Buffer): Buffer {
  const chunks = [];
  for (let at = 0; at < body.length;) {
    const start = body.indexOf("\n", at) + 1;
    const end = start + parseInt(body.toString("latin1", at, start), 16);
    chunks.push(body.subarray(start, end));
    at = end + 2;
  }
  return Buffer.concat(chunks);
}

/** Takes one request at a time, and connects again when it has to. */
export class Connection {
  private socket: Socket | undefined;
  private readonly server: { url: string };
  private readonly headers: Headers;

  constructor(server: { url: string }, headers: Headers = {}) {
    this.server = server;
    this.headers = headers;
  }

  async send(method: string, path: string, json?: unknown, headers: Headers = {}): Promise<Reply> {
    if (!this.socket?.writable) {
      const socket = await dial(this.server.url);
      this.socket = socket.setTimeout(PATIENCE_MS, () => socket.destroy());
    }
    const all = { "content-type": "application/json", ...this.headers, ...headers };
    const request = requestText(this.server.url, method, path, all, JSON.stringify(json));
    const [reply, started] = [receive(this.socket), performance.now()];
    this.socket.write(request);
    const { endedAt, head, pieces } = await reply;
    const body = Buffer.concat(pieces);
    const text = (isChunked(head) ? unchunk(body) : body).toString();
    if (!head.startsWith("HTTP/1.1 2"))
      throw new Refusal(`${method} ${path}: ${head.split("\r")[0]} ${text}`);
    return { ms: endedAt - started, head, text };
  }

  /** Calls REST, under /api/v1. */
  async api<Value = unknown>(method: string, path: string, json?: unknown): Promise<Value> {
    const { text } = await this.send(method, `/api/v1${path}`, json);
    return (text ? JSON.parse(text) : undefined) as Value;
  }

  close(): void {
    this.socket?.destroy();
  }
}

/** The reply's time, if it holds what it should: a quick wrong answer must not count. */
export async function timeOf(reply: Promise<Reply>, expected: string): Promise<number> {
  const { ms, text } = await reply;
  if (!text.includes(expected))
    throw new Error(`Expected ${expected} in the reply: ${text.slice(0, 500)}`);
  return ms;
}
