// JSON-RPC over this process's stdin and stdout, one message a line.

import { createInterface } from "node:readline";

/** @typedef {Record<string, (params: any) => unknown>} Methods */
/** @typedef {{ result?: any, error?: { code: number, message: string } }} Answer */

export class RpcError extends Error {
  /** @param {number} code @param {string} message */
  constructor(code, message) {
    super(message);
    this.code = code;
  }
}

/** @type {Map<number, (answer: Answer) => void>} */
const awaited = new Map();
let lastId = 0;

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
    send({ id: lastId, method, params });
  });
}

/**
 * Answers with `methods` until the input ends.
 * @param {Methods} methods
 * @param {(message: object) => void} observe
 */
export async function serve(methods, observe) {
  for await (const line of createInterface({ input: process.stdin })) {
    const message = JSON.parse(line);
    observe(message);
    const { id, method, params } = message;
    if (!method) awaited.get(id)?.(message);
    else if (id === undefined) methods[method]?.(params);
    else call(methods[method], params).then((answer) => send({ id, ...answer }));
  }
}

/** @param {Methods[string] | undefined} method @param {unknown} params @returns {Promise<Answer>} */
async function call(method, params) {
  try {
    if (!method) throw new RpcError(-32601, "Method not found");
    return { result: await method(params) };
  } catch (error) {
    const { code, message } = error instanceof RpcError ? error : new RpcError(-32603, String(error));
    return { error: { code, message } };
  }
}
