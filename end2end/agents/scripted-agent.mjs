// An ACP agent with no model behind it: node scripted-agent.mjs [FLAGS]
//
// Flags
//   --log FILE       append JSON lines: {pid, cwd, env} at the start, then each message received
//   --crash          complain on stderr and exit with code 3
//   --silent         never answer
//   --garbage        print many lines that are not ACP
//   --banner         print one such line, then work
//   --signed-out     refuse to open a session
//   --protocol N     claim this version of the protocol
//   --delay MS       take this long to answer the handshake
//   --pick-delay MS  take this long to switch a model or a mode
//   --memory KIND    how it continues a session: resume (the default), load (with a replay),
//                    none, or lost (it offers both ways, and both fail)
//   --legacy         offer modes and models the old way, without config options
//   --login FILE     fail each prompt as not signed in, unless FILE was there at the start
//   --needs-key TO   refuse to `open` any session, or only to `resume` one, until it is told to sign in by key
//   --text-only      take no images
//   --no-http        take no MCP servers over HTTP
//
// The first word of a prompt's last block chooses the turn. Any other gets "You said: TEXT".
//   work             think, plan, run a tool with output, edit with a diff, then "The work is done."
//   ask              ask permission for an edit, then "You chose allow." (or reject, or cancelled)
//   risky            ask permission for a command with arguments, offering "Always allow" first
//   shell COMMAND    run it in bash, with no input or output, then "Done."
//   slow [MS]        "Working…" until cancelled, or until " Done." after MS
//   mute             say nothing until cancelled
//   stubborn         "Working…" for ever, deaf to a cancel and to the end of its input
//   crash            "Working…", then complain on stderr and exit with code 3
//   garbage          print many lines that are not ACP
//   error            fail with "The model is overloaded"
//   expired          fail as not signed in
//   limit            stop at the token limit
//   nothing          end the turn with no reply
//   say TEXT         reply with exactly TEXT
//   long KB          stream that much Markdown, ending with "The end."
//   child            leave a process running in a group of its own, then "Started child PID."
//   unknown          call a method that the client lacks, then "Error code CODE."
//   mcp TOOL [JSON]  call a tool on the MCP server it was given over HTTP, and reply with the result
//   form             ask for a colour, sizes and a count, then reply with the response as JSON
//   two              reply with two messages
//   command          begin a command whose output comes in pieces, and leave it unfinished when cancelled
//   background       begin a command, and end the turn while it runs
//   look [N]         read two files and search once, N times over, then "Looked."
//   later FILE       end the turn, and when FILE is there, say "Working…" until cancelled
//   switch MODE      switch to that mode by itself
//   title TEXT       name the session
//   settings         "Model VALUE, mode VALUE."
//
// A request to fix a run takes its turn from the first line of ../fixes, if there is one, and removes that line.
//
// It offers /review, /compact and the skill $deploy; the models small, large and broken (which it refuses); and the
// modes ask and auto.

import { spawn, spawnSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import { appendFileSync, existsSync, readFileSync, writeFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { parseArgs } from "node:util";
import { RpcError, notify, parse, request, serve } from "./json-rpc.mjs";
import { callTool } from "./mcp-client.mjs";
import { offerSettings } from "./scripted-settings.mjs";

/**
 * @typedef {import("./mcp-client.mjs").Server} ToolServer
 * @typedef {{ sessionId?: string, mcpServers?: ToolServer[] }} Opening
 */

const { values: flags } = parseArgs({
  options: {
    log: { type: "string" },
    crash: { type: "boolean" },
    silent: { type: "boolean" },
    garbage: { type: "boolean" },
    banner: { type: "boolean" },
    "signed-out": { type: "boolean" },
    protocol: { type: "string", default: "1" },
    delay: { type: "string", default: "0" },
    "pick-delay": { type: "string", default: "0" },
    memory: { type: "string", default: "resume" },
    legacy: { type: "boolean" },
    login: { type: "string" },
    "needs-key": { type: "string" },
    "text-only": { type: "boolean" },
    "no-http": { type: "boolean" },
  },
});

const EDIT = {
  toolCallId: "edit",
  title: "Edit greeting.txt",
  kind: "edit",
  content: [
    { type: "diff", path: "greeting.txt", oldText: "one\nhelo\n", newText: "one\nhello\n" },
  ],
};

const { picked, settings, pick } = offerSettings(flags.legacy);
let sessionId = "";
/** @type {ToolServer | undefined} */
let toolServer;
let cancel = () => {};
let leavesWhenAsked = true;
const hasLogin = !flags.login || existsSync(flags.login);
let lacksKey = flags["needs-key"];

/** @param {string} text */
const textBlock = (text) => ({ type: "text", text });
/** @param {string} sessionUpdate @param {object} fields */
const update = (sessionUpdate, fields) =>
  notify("session/update", { sessionId, update: { sessionUpdate, ...fields } });
/** @param {string} text */
const say = (text) => update("agent_message_chunk", { content: textBlock(text) });
/** @param {object} entry */
const log = (entry) => flags.log && appendFileSync(flags.log, `${JSON.stringify(entry)}\n`);
/** @returns {Promise<never>} */
const hang = () => new Promise(() => setInterval(() => {}, 60_000));
const signedOut = () => new RpcError(-32000, "Authentication required");

function crash() {
  console.error("scripted agent: out of cheese");
  process.exit(3);
}

function garbage() {
  process.stdout.write("<html>this is not a protocol</html>\n".repeat(500));
  return hang();
}

/** @param {string} text */
async function echo(text) {
  for (const piece of `You said: ${text}`.match(/.{1,16}/gsu) ?? []) {
    await say(piece);
    await sleep(2);
  }
}

/**
 * Each takes the rest of the prompt, and may return a stop reason.
 * @type {Record<string, (rest: string) => Promise<string | void> | void>}
 */
const turns = {
  async work() {
    /** @param {string} status */
    const plan = (status) => {
      const steps = ["Run the tests", "Fix the greeting"];
      return update("plan", {
        entries: steps.map((content) => ({ content, status, priority: "medium" })),
      });
    };
    await update("agent_thought_chunk", { content: textBlock("The greeting may be misspelt.") });
    await plan("pending");
    const run = { toolCallId: "run", title: "Run the tests", kind: "execute" };
    await update("tool_call", { ...run, status: "in_progress", rawInput: { command: "npm test" } });
    const content = [{ type: "content", content: textBlock("1 test failed") }];
    await update("tool_call_update", { toolCallId: "run", status: "completed", content });
    await update("tool_call", { ...EDIT, status: "completed" });
    await plan("completed");
    await say("The work is done.");
  },
  async ask() {
    const { toolCallId } = EDIT;
    const options = [
      { optionId: "allow", name: "Allow", kind: "allow_once" },
      { optionId: "reject", name: "Reject", kind: "reject_once" },
    ];
    await update("tool_call", EDIT);
    const answer = await request("session/request_permission", {
      sessionId,
      toolCall: { toolCallId },
      options,
    });
    const { outcome } = /** @type {{ outcome: { optionId?: string } }} */ (answer.result);
    const choice = outcome.optionId ?? "cancelled";
    await update("tool_call_update", {
      toolCallId,
      status: choice === "allow" ? "completed" : "failed",
    });
    await say(`You chose ${choice}.`);
    return choice === "cancelled" ? "cancelled" : "end_turn";
  },
  async risky() {
    const options = [
      { optionId: "always", name: "Always allow", kind: "allow_always" },
      { optionId: "reject", name: "Reject", kind: "reject_once" },
      { optionId: "allow", name: "Allow once", kind: "allow_once" },
    ];
    const rawInput = { command: "rm", args: ["-rf", "my files"], cwd: "/srv" };
    const toolCall = {
      toolCallId: "risky",
      title: "Run a command",
      rawInput,
      locations: [{ path: "/etc/motd" }],
    };
    await request("session/request_permission", { sessionId, toolCall, options });
    await say("Answered.");
  },
  shell(command) {
    spawnSync("bash", ["-c", command], { stdio: "ignore" });
    return say("Done.");
  },
  async slow(ms) {
    /** @type {Promise<string>} */
    const cancelled = new Promise((resolve) => (cancel = () => resolve("cancelled")));
    await say("Working…");
    return (
      (await Promise.race([cancelled, Number(ms) ? sleep(Number(ms)) : cancelled])) ?? say(" Done.")
    );
  },
  mute: () => new Promise((resolve) => (cancel = () => resolve("cancelled"))),
  stubborn() {
    leavesWhenAsked = false;
    return say("Working…").then(hang);
  },
  crash: () => say("Working…").then(crash),
  garbage,
  error: () => Promise.reject(new RpcError(-32603, "The model is overloaded")),
  expired: () => Promise.reject(signedOut()),
  limit: () => say("This reply is cut").then(() => "max_tokens"),
  nothing() {},
  say,
  async long(kilobytes) {
    for (let n = 1; n <= Number(kilobytes); n++) {
      await say(`${`Paragraph **${n}**. `.padEnd(1021, "Lorem ipsum dolor sit amet. ")}.\n\n`);
    }
    await say("The end.");
  },
  child() {
    const child = spawn("sleep", ["600"], { detached: true, stdio: "ignore" });
    return say(`Started child ${child.pid}.`);
  },
  async unknown() {
    const { error } = await request("fs/write_text_file", {
      sessionId,
      path: "/nowhere",
      content: "",
    });
    await say(`Error code ${error?.code}.`);
  },
  async mcp(rest) {
    if (!toolServer) return say("No MCP server was given over HTTP.");
    const [tool, json] = firstWord(rest);
    await say(await callTool(toolServer, tool, parse(json || "{}")));
  },
  async form() {
    const oneOf = ["Red", "Blue"].map((title) => ({ const: title.toLowerCase(), title }));
    const properties = {
      colour: { type: "string", title: "Colour", oneOf },
      sizes: { type: "array", title: "Sizes", items: { type: "string", enum: ["S", "M", "<L>"] } },
      count: { type: "integer", title: "Count", default: 2 },
    };
    const requestedSchema = { type: "object", properties, required: ["colour"] };
    const question = { sessionId, mode: "form", message: "How should it look?", requestedSchema };
    await say(JSON.stringify((await request("elicitation/create", question)).result));
  },
  async two() {
    for (const [messageId, text] of [
      ["a", "I looked "],
      ["a", "at it."],
      ["b", "## Result"],
    ])
      await update("agent_message_chunk", { messageId, content: textBlock(text) });
  },
  async command() {
    const call = { toolCallId: "command", title: "exec", kind: "execute", status: "in_progress" };
    await update("tool_call", { ...call, rawInput: { command: "make" } });
    for (const data of ["one\n", "two\n"])
      await update("tool_call_update", {
        toolCallId: "command",
        _meta: { terminal_output_delta: { data } },
      });
    return turns.mute("");
  },
  async background() {
    await update("tool_call", {
      toolCallId: "dev",
      title: "Serve it",
      kind: "execute",
      status: "in_progress",
    });
    await say("Serving.");
  },
  async look(times) {
    const lookups = [
      ["read", "a.rs"],
      ["search", "src"],
      ["read", "b.rs"],
    ];
    const content = [{ type: "content", content: textBlock("a line of the file\n".repeat(500)) }];
    for (let n = 0; n < lookups.length * Number(times || 1); n++) {
      const [kind, path] = lookups[n % lookups.length];
      const rawInput = { path: `${process.cwd()}/${path}`, pattern: "todo" };
      await update("tool_call", {
        toolCallId: `look ${n}`,
        title: kind,
        kind,
        status: "completed",
        rawInput,
        content,
      });
    }
    await say("Looked.");
  },
  later(file) {
    const watch = setInterval(() => {
      if (!existsSync(file)) return;
      clearInterval(watch);
      void say("Working…");
    }, 20);
    return say("Later.");
  },
  switch(currentModeId) {
    pick("mode", currentModeId);
    return update("current_mode_update", { currentModeId }).then(() => say("Switched."));
  },
  title: (title) => update("session_info_update", { title }).then(() => say("Named.")),
  settings: () => say(`Model ${picked.model}, mode ${picked.mode}.`),
};

/** @param {string} text @returns {[string, string]} */
function firstWord(text) {
  const [, word = "", rest = ""] = /^\s*(\S*)\s?(.*)$/s.exec(text) ?? [];
  return [word, rest];
}

function nextFix() {
  if (!existsSync("../fixes")) return undefined;
  const [first, ...rest] = readFileSync("../fixes", "utf8").split("\n");
  writeFileSync("../fixes", rest.join("\n"));
  return first || undefined;
}

/** @param {Opening} params */
function open(params) {
  if (flags["signed-out"] || lacksKey === "open") throw signedOut();
  if (params.sessionId && lacksKey) throw signedOut();
  if (params.sessionId && flags.memory === "lost") throw new RpcError(-32002, "No such session");
  sessionId = params.sessionId ?? randomUUID();
  toolServer = params.mcpServers?.find((server) => server.type === "http");
  const availableCommands = [
    { name: "review", description: "Review the changes" },
    { name: "compact", description: "Shorten the conversation" },
    { name: "$deploy", description: "A skill" },
  ];
  setImmediate(() => void update("available_commands_update", { availableCommands }));
  return { sessionId, ...settings() };
}

/** @type {import("./json-rpc.mjs").Methods} */
const methods = {
  async initialize() {
    await (flags.silent ? hang() : flags.garbage ? garbage() : sleep(Number(flags.delay)));
    return {
      protocolVersion: Number(flags.protocol),
      agentInfo: { name: "scripted-agent", version: "1.0.0" },
      authMethods: [
        { id: "login", name: "Log in", description: "Run `scripted-agent login`" },
        ...(lacksKey ? [{ id: lacksKey === "open" ? "api-key" : "own-api-key", name: "Key" }] : []),
      ],
      agentCapabilities: {
        loadSession: flags.memory === "load" || flags.memory === "lost",
        sessionCapabilities:
          flags.memory === "resume" || flags.memory === "lost" ? { resume: {} } : {},
        promptCapabilities: { image: !flags["text-only"] },
        mcpCapabilities: { http: !flags["no-http"] },
      },
    };
  },
  authenticate: () => ((lacksKey = undefined), {}),
  "session/new": open,
  "session/resume": open,
  /** @param {Opening} params */
  async "session/load"(params) {
    const session = open(params);
    await update("user_message_chunk", { content: textBlock("A replayed prompt.") });
    await say("A replayed reply.");
    return session;
  },
  /** @param {{ prompt: { text: string }[] }} params */
  async "session/prompt"({ prompt }) {
    if (!hasLogin) throw signedOut();
    const text = prompt.at(-1)?.text ?? "";
    const [word, rest] = firstWord(/^".*" failed/.test(text) ? (nextFix() ?? text) : text);
    const stopReason = await (Object.hasOwn(turns, word) ? turns[word]?.(rest) : echo(text));
    return { stopReason: stopReason ?? "end_turn" };
  },
  "session/cancel": () => cancel(),
  /** @param {{ configId: "model" | "mode", value: string }} params */
  "session/set_config_option": ({ configId, value }) =>
    sleep(Number(flags["pick-delay"])).then(() => pick(configId, value)),
  /** @param {{ modelId: string }} params */
  "session/set_model": ({ modelId }) => pick("model", modelId),
  /** @param {{ modeId: string }} params */
  "session/set_mode": ({ modeId }) => pick("mode", modeId),
};

log({ pid: process.pid, cwd: process.cwd(), env: process.env });
if (flags.crash) crash();
if (flags.banner) console.log("Welcome to the scripted agent!");
await serve(methods, log);
if (leavesWhenAsked) process.exit(0);
