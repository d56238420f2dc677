// Just enough of MCP over HTTP to call one tool.

import { parse } from "./json-rpc.mjs";

/**
 * @typedef {{ type?: string, url: string, headers: { name: string, value: string }[] }} Server
 * @typedef {{ result: { content: { text?: string }[] }, error?: { code: number, message: string } }} Answer
 */

const VERSION = "2025-06-18";

/**
 * Returns the text of the tool's result, or of the error.
 * @param {Server} server
 * @param {string} name
 * @param {unknown} args
 * @returns {Promise<string>}
 */
export async function callTool(server, name, args) {
  const headers = new Headers({
    "content-type": "application/json",
    accept: "application/json, text/event-stream",
    "mcp-protocol-version": VERSION,
  });
  for (const header of server.headers) headers.set(header.name, header.value);

  /** @param {object} message */
  async function post(message) {
    const body = JSON.stringify({ jsonrpc: "2.0", ...message });
    const response = await fetch(server.url, { method: "POST", headers, body });
    const text = await response.text();
    if (!response.ok) throw new Error(`The MCP server answered ${response.status}: ${text}`);
    const session = response.headers.get("mcp-session-id");
    if (session) headers.set("mcp-session-id", session);
    // In an event stream, the answer is the last event.
    return [...text.matchAll(/^data: ?(\{.*)$/gm)].at(-1)?.[1] ?? text;
  }

  const clientInfo = { name: "scripted-agent", version: "1.0.0" };
  await post({
    id: 1,
    method: "initialize",
    params: { protocolVersion: VERSION, capabilities: {}, clientInfo },
  });
  await post({ method: "notifications/initialized" });
  const answer = await post({ id: 2, method: "tools/call", params: { name, arguments: args } });
  const { result, error } = /** @type {Answer} */ (parse(answer));
  if (error) return `MCP error ${error.code}: ${error.message}`;
  return result.content.map((block) => block.text).join("\n");
}
