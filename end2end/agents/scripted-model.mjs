// An OpenAI-compatible model endpoint on loopback, whose replies a test decides.

import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";

/**
 * @typedef {{ role: string, content: string | { text?: string }[] | null }} Message
 * @typedef {{ model: string, messages: Message[], tools?: { function: { name: string } }[] }} ModelRequest
 * @typedef {{ text: string } | { tool: string, args: object } | { status: number, error: string }} Reply
 * @typedef {{ url: string, requests: ModelRequest[], close: () => Promise<void> }} ScriptedModel
 */

/**
 * @param {(request: ModelRequest) => Reply | Promise<Reply>} decide
 * @returns {Promise<ScriptedModel>}
 */
export async function startModel(decide) {
  /** @type {ModelRequest[]} */
  const requests = [];
  /**
   * @param {import("node:http").IncomingMessage} incoming
   * @param {import("node:http").ServerResponse} response
   */
  async function answer(incoming, response) {
    if (incoming.url !== "/v1/chat/completions") return void response.writeHead(404).end();
    const request = /** @type {ModelRequest} */ (await json(incoming));
    requests.push(request);
    const reply = await decide(request);
    if ("error" in reply) {
      response.writeHead(reply.status, { "content-type": "application/json" });
      response.end(JSON.stringify({ error: { message: reply.error } }));
    } else {
      response.writeHead(200, { "content-type": "text/event-stream" });
      for (const choice of choices(reply)) {
        const chunk = {
          id: "scripted",
          object: "chat.completion.chunk",
          created: 0,
          model: request.model,
        };
        response.write(
          `data: ${JSON.stringify({ ...chunk, choices: [{ index: 0, ...choice }] })}\n\n`,
        );
      }
      response.end("data: [DONE]\n\n");
    }
  }
  const server = createServer((incoming, response) => void answer(incoming, response));
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = /** @type {import("node:net").AddressInfo} */ (server.address());
  return {
    url: `http://127.0.0.1:${port}/v1`,
    requests,
    async close() {
      server.close().closeAllConnections();
      await once(server, "close");
    },
  };
}

/**
 * A message's text, in whichever shape the agent sent it.
 * @param {Message | undefined} message
 */
export function textOf(message) {
  const content = message?.content ?? "";
  return typeof content === "string" ? content : content.map((part) => part.text ?? "").join("");
}

/** @param {Exclude<Reply, { error: string }>} reply */
function choices(reply) {
  if ("text" in reply) {
    const words = reply.text
      .split(/(?<= )/)
      .map((content) => ({ delta: { role: "assistant", content } }));
    return [...words, { delta: {}, finish_reason: "stop" }];
  }
  const call = { name: reply.tool, arguments: JSON.stringify(reply.args) };
  const tool_calls = [{ index: 0, id: `call_${randomUUID()}`, type: "function", function: call }];
  return [{ delta: { role: "assistant", tool_calls } }, { delta: {}, finish_reason: "tool_calls" }];
}
