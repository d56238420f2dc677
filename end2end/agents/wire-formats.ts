// A model's reply as a stream of events, in each of the four formats that the agents ask for.

import { randomUUID } from "node:crypto";

/** Codex takes the tools of an MCP server under a `namespace`. */
export interface Call {
  tool: string;
  args: object;
  namespace?: string;
}
/** Each string is a message of its own, in the formats that can tell them apart. */
export type Part = string | Call;

/** An event that has a `type` is also named after it. */
export type Event = { type?: string } & Record<string, unknown>;
type Format = (parts: Part[], model: string) => Event[];

const fresh = (kind: string) => `${kind}_${randomUUID().replaceAll("-", "")}`;
const hasCall = (parts: Part[]) => parts.some((part) => typeof part !== "string");

const chatCompletions: Format = (parts, model) => {
  const deltas = parts.map((part, index) => {
    if (typeof part === "string") return { role: "assistant", content: part };
    const call = { name: part.tool, arguments: JSON.stringify(part.args) };
    const tool_calls = [{ index, id: fresh("call"), type: "function", function: call }];
    return { role: "assistant", tool_calls };
  });
  const last = { delta: {}, finish_reason: hasCall(parts) ? "tool_calls" : "stop" };
  const chunk = { id: fresh("chat"), object: "chat.completion.chunk", created: 0, model };
  return [...deltas.map((delta) => ({ delta })), last].map((choice) => ({
    ...chunk,
    choices: [{ index: 0, ...choice }],
  }));
};

const anthropicMessages: Format = (parts, model) => {
  const usage = { input_tokens: 1, output_tokens: 1 };
  const message = { id: fresh("msg"), type: "message", role: "assistant", model, usage };
  const blocks = parts.flatMap((part, index) => {
    const [content_block, delta] =
      typeof part === "string"
        ? [
            { type: "text", text: "" },
            { type: "text_delta", text: part },
          ]
        : [
            { type: "tool_use", id: fresh("toolu"), name: part.tool, input: {} },
            { type: "input_json_delta", partial_json: JSON.stringify(part.args) },
          ];
    return [
      { type: "content_block_start", index, content_block },
      { type: "content_block_delta", index, delta },
      { type: "content_block_stop", index },
    ];
  });
  const stop_reason = hasCall(parts) ? "tool_use" : "end_turn";
  return [
    { type: "message_start", message: { ...message, content: [] } },
    ...blocks,
    { type: "message_delta", delta: { stop_reason }, usage },
    { type: "message_stop" },
  ];
};

const openAiResponses: Format = (parts) => {
  const items = parts.flatMap((part): Event[] => {
    const done = (item: object) => ({ type: "response.output_item.done", item });
    if (typeof part !== "string") {
      const call = { name: part.tool, namespace: part.namespace, call_id: fresh("call") };
      return [done({ type: "function_call", ...call, arguments: JSON.stringify(part.args) })];
    }
    const message = { type: "message", id: fresh("msg"), role: "assistant" };
    return [
      { type: "response.output_item.added", item: { ...message, content: [] } },
      { type: "response.output_text.delta", delta: part },
      done({ ...message, content: [{ type: "output_text", text: part }] }),
    ];
  });
  const response = { id: fresh("resp") };
  return [
    { type: "response.created", response },
    ...items,
    { type: "response.completed", response },
  ];
};

const geminiContent: Format = (reply) => {
  const parts = reply.map((part) =>
    typeof part === "string"
      ? { text: part }
      : { functionCall: { name: part.tool, args: part.args } },
  );
  return [{ candidates: [{ content: { role: "model", parts }, finishReason: "STOP" }] }];
};

/** By how the path of a request ends. */
export const FORMATS: Record<string, Format> = {
  "/chat/completions": chatCompletions,
  "/messages": anthropicMessages,
  "/responses": openAiResponses,
  ":streamGenerateContent": geminiContent,
};
