// Sets up real agents to talk to a scripted model, and to nothing else. Each has two models,
// local/small (the default) and local/large.
//
// Run them where only loopback can be reached: OpenCode looks for model servers on local ports.

import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";

/**
 * `command` is a shell-quoted command line. `env` is all the environment that the agent needs.
 * @typedef {{ command: string, env: Record<string, string> }} RealAgent
 */

const MODELS = ["small", "large"];

/**
 * OpenCode 2, which asks before it edits or runs anything.
 * @param {string} home
 * @param {string} modelUrl
 * @returns {RealAgent}
 */
export function openCode(home, modelUrl) {
  const limit = { context: 200_000, output: 4096 };
  writeJson(join(home, ".config/opencode/opencode.json"), {
    model: "local/small",
    small_model: "local/small",
    enabled_providers: ["local"],
    autoupdate: false,
    share: "disabled",
    snapshot: false,
    agent: { title: { disable: true } },
    permission: { bash: "ask", edit: "ask", webfetch: "deny", websearch: "deny" },
    plugins: ["ollama", "lmstudio", "vllm"].map((name) => `-opencode.provider.${name}`),
    provider: {
      local: {
        npm: "@ai-sdk/openai-compatible",
        options: { baseURL: modelUrl, apiKey: "unused" },
        models: Object.fromEntries(MODELS.map((id) => [id, { limit }])),
      },
    },
  });
  const program = installed(
    `opencode/node_modules/@opencode/cli-${process.platform}-${process.arch}/bin/opencode`,
  );
  const disabled = ["AUTOUPDATE", "MODELS_FETCH", "FREE_MODELS", "CLAUDE_CODE", "PROJECT_CONFIG"];
  return {
    command: `${quote(program)} acp`,
    env: {
      ...offline(home, []),
      ...Object.fromEntries(disabled.map((name) => [`OPENCODE_DISABLE_${name}`, "1"])),
    },
  };
}

/**
 * pi, behind the pi-acp adapter. It never asks permission.
 * @param {string} home
 * @param {string} modelUrl
 * @returns {RealAgent}
 */
export function pi(home, modelUrl) {
  const models = MODELS.map((id) => ({ id, contextWindow: 200_000, maxTokens: 4096 }));
  writeJson(join(home, ".pi/agent/models.json"), {
    providers: {
      local: { baseUrl: modelUrl, api: "openai-completions", apiKey: "unused", models },
    },
  });
  writeJson(join(home, ".pi/agent/settings.json"), {
    defaultProvider: "local",
    defaultModel: "small",
    quietStartup: true,
    enableAnalytics: false,
  });
  const program = installed("pi/node_modules/.bin/pi-acp");
  // pi needs Node 22.19 or later, which is among the tools if the system's is older.
  const path = [dirname(program), tool("node/bin")];
  return {
    command: quote(program),
    env: { ...offline(home, path), PI_OFFLINE: "1", PI_SKIP_VERSION_CHECK: "1" },
  };
}

/** @param {string} home @param {string[]} firstOnPath */
function offline(home, firstOnPath) {
  return {
    HOME: home,
    PATH: [...firstOnPath, process.env.PATH].join(delimiter),
    npm_config_offline: "true",
  };
}

/** @param {string} path */
function tool(path) {
  const tools = process.env.QUICK_ACTIONS_TOOLS;
  if (!tools)
    throw new Error("Set QUICK_ACTIONS_TOOLS to the folder in which the agents are installed.");
  return join(tools, path);
}

/** @param {string} path */
function installed(path) {
  const program = tool(path);
  if (!existsSync(program)) throw new Error(`${program} is not installed.`);
  return program;
}

/** @param {string} word */
function quote(word) {
  return `'${word.replaceAll("'", `'\\''`)}'`;
}

/** @param {string} path @param {object} value */
function writeJson(path, value) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, JSON.stringify(value, null, 2));
}
