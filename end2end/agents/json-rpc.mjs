// JSON-RPC over this process's stdin and stdout, one message a line.

import { createInterface } from "node:readline";

/**
 * Each method declares the parameters that it takes, and trusts the client to send them.
 * @typedef {Record<string, (params: never) => unknown>} Methods
 * @typedef {{ result?: unknown, error?: { code: number, message: string } }} Answer
 * @typedef {Answer & { id?: number, method?: string, params: never }} Message
 */

export class RpcError extends Error {
  /** @param {number} code @param {string} message */
  constructor(code, message) {
    super(message);
    this.code = code;
  }
}

/** @type {Map<number | undefined, (answer: Answer) => void>} */
const awaited = new Map();
let lastId = 0;

/** @type {(text: string) => unknown} */
export const parse = JSON.parse;

/** @param {object} message @returns {Promise<void>} */
function send(message) {
  const line = `${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`;
  return new Promise((resolve) => process.stdout.write(line, () => resolve()));
}

/** @param {string} method @param {object} params */
export function notify(method, params) {
  return send({ method, params });
}

/** @param {string} method @param {object} params @returns {Promise<Answer>} */
export function request(method, params) {
  return new Promise((resolve) => {
    awaited.set(++lastId, resolve);
    void send({ id: lastId, method, params });
  });
}

/**
 * Answers with `methods` until the input ends.
 * @param {Methods} methods
 * @param {(message: object) => void} observe
 */
export async function serve(methods, observe) {
  for await (const line of createInterface({ input: process.stdin })) {
    const message = /** @type {Message} */ (parse(line));
    observe(message);
    const { id, method, params } = message;
    if (!method) awaited.get(id)?.(message);
    else if (id === undefined) methods[method]?.(params);
    else void call(methods[method], params).then((answer) => send({ id, ...answer }));
  }
}

/** @param {Methods[string] | undefined} method @param {never} params @returns {Promise<Answer>} */
async function call(method, params) {
  try {
    if (!method) throw new RpcError(-32601, "Method not found");
    return { result: await method(params) };
  } catch (error) {
    const { code, message } =
      error instanceof RpcError ? error : new RpcError(-32603, String(error));
    return { error: { code, message } };
  }
}
