// A model's endpoint on loopback, whose replies a test decides.

import { once } from "node:events";
import { type IncomingMessage, type ServerResponse, createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";

import { FORMATS, type Part } from "./wire-formats.ts";

export interface ModelRequest {
  model: string;
  /** All of it as JSON: the conversation so far, and the tools on offer. */
  body: string;
  headers: IncomingMessage["headers"];
  /** By `Date.now()`, as a page has it too. */
  arrivedAt: number;
}

export type Reply = Part | Part[];
type Step = Reply | ((request: ModelRequest) => Reply | Promise<Reply>);

export class ScriptedModel {
  /** Those that offer tools. An agent's others, as for a title, take no step of the script. */
  readonly requests: ModelRequest[] = [];
  /** A request that does not carry it is refused, as after a sign-in has expired. */
  key = "first-key";
  url = "";
  private steps: Step[] = [];
  private readonly server = createServer((request, response) => {
    this.answer(request, response).catch(() => response.destroy());
  });

  async start(): Promise<this> {
    await once(this.server.listen(0, "127.0.0.1"), "listening");
    this.url = `http://127.0.0.1:${(this.server.address() as AddressInfo).port}`;
    return this;
  }

  /** The next requests get these replies, and later ones "Done." */
  script(...steps: Step[]): void {
    this.steps = steps;
  }

  get last(): ModelRequest {
    return this.requests[this.requests.length - 1];
  }

  async close(): Promise<void> {
    this.server.close().closeAllConnections();
    await once(this.server, "close");
  }

  private async answer(incoming: IncomingMessage, response: ServerResponse): Promise<void> {
    const path = incoming.url?.split("?")[0] ?? "";
    const format = Object.entries(FORMATS).find(([end]) => path.endsWith(end))?.[1];
    if (!format || incoming.method !== "POST") return void response.writeHead(404).end();
    if (!JSON.stringify(incoming.headers).includes(this.key)) {
      const error = { type: "authentication_error", code: 401, message: "The key has expired" };
      response.writeHead(401, { "content-type": "application/json", "x-should-retry": "false" });
      return void response.end(JSON.stringify({ type: "error", error }));
    }
    const body = await text(incoming);
    const asked = JSON.parse(body) as {
      model?: string;
      tools?: unknown[];
      text?: { format?: object };
    };
    const model = asked.model ?? /models\/(.*):/.exec(path)?.[1] ?? "";
    let reply: Step = "A title";
    // Codex gives the tools of its newer models as part of the input.
    const offersTools = Boolean(asked.tools?.length) || body.includes('"additional_tools"');
    if (offersTools && !asked.text?.format) {
      this.requests.push({ model, body, headers: incoming.headers, arrivedAt: Date.now() });
      reply = this.steps.shift() ?? "Done.";
    }
    const parts = [typeof reply === "function" ? await reply(this.last) : reply].flat();
    response.writeHead(200, { "content-type": "text/event-stream" });
    for (const event of format(parts, model)) {
      if (event.type) response.write(`event: ${event.type}\n`);
      response.write(`data: ${JSON.stringify(event)}\n\n`);
    }
    response.end();
  }
}
