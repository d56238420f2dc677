// Sets up real agents to talk to a scripted model, and to nothing else.
//
// Run them where only loopback can be reached: some look for model servers on local ports.

import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";

import { binary } from "../support/server.ts";
import type { Call } from "./wire-formats.ts";

export interface Place {
  home: string;
  modelUrl: string;
  key: string;
}

export interface RealAgent {
  /** As `./scripts/test-agents` takes it. */
  id: string;
  name: string;
  /** Below the folder of the tools. */
  program: string;
  flags?: string;
  /** Writes its settings and its key, as signing in does, and gives the variables that it needs. */
  signIn(place: Place): Record<string, string>;
  read(path: string): Call;
  shell(command: string): Call;
  /** One that it asks about first, if it ever asks. */
  guardedShell?(command: string): Call;
  edit(path: string, before: string, after: string): Call;
  chip(name: string, args?: object): Call;
  /** Asks "Which colour?", and offers Red and Blue. */
  question?: Call;
  /** What it cannot do, by the name of the test. */
  limits: Record<string, string>;
  /** What a test passes only with, by its name. */
  needs?: Record<string, string>;
}

const OPTIONS = ["Red", "Blue"].map((label) => ({ label, description: `${label} all over` }));
const QUESTION = { question: "Which colour?", header: "Colour", options: OPTIONS };
const MODELS = ["small", "large"];

const claudeShell = (command: string) => ({
  tool: "Bash",
  args: { command, description: "Try it" },
});
export const claude: RealAgent = {
  id: "claude",
  name: "Claude Code",
  program: "claude/node_modules/.bin/claude-agent-acp",
  signIn({ home, modelUrl, key }) {
    write(join(home, ".claude/settings.json"), {
      env: { ANTHROPIC_API_KEY: key },
      permissions: { defaultMode: "default" },
    });
    return { ANTHROPIC_BASE_URL: modelUrl, CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1" };
  },
  read: (file_path) => ({ tool: "Read", args: { file_path } }),
  shell: claudeShell,
  guardedShell: claudeShell,
  edit: (file_path, old_string, new_string) => ({
    tool: "Edit",
    args: { file_path, old_string, new_string },
  }),
  chip: (name, args = {}) => ({ tool: `mcp__quick_actions__${name}`, args }),
  question: { tool: "AskUserQuestion", args: { questions: [{ ...QUESTION, multiSelect: false }] } },
  limits: {},
};

const codexShell = (cmd: string, more = {}) => ({ tool: "exec_command", args: { cmd, ...more } });
export const codex: RealAgent = {
  id: "codex",
  name: "Codex",
  program: "codex/node_modules/.bin/codex-acp",
  signIn({ home, modelUrl, key }) {
    const provider = `name = "local"\nbase_url = "${modelUrl}/v1"\nwire_api = "responses"`;
    write(
      join(home, ".codex/config.toml"),
      `model = "scripted"\nmodel_provider = "local"\nallow_login_shell = false\n[analytics]\nenabled = false\n` +
        `[features]\ndefault_mode_request_user_input = true\n` +
        `[model_providers.local]\n${provider}\nexperimental_bearer_token = "${key}"\n` +
        `request_max_retries = 0\nstream_max_retries = 0\n`,
    );
    return { NO_BROWSER: "1", INITIAL_AGENT_MODE: "workspace-write" };
  },
  read: (path) => codexShell(`cat ${path}`),
  shell: codexShell,
  guardedShell: (cmd) =>
    codexShell(cmd, { sandbox_permissions: "require_escalated", justification: "It must" }),
  edit: (path, before, after) =>
    codexShell(
      `apply_patch <<'END'\n*** Begin Patch\n*** Update File: ${path}\n@@\n-${before}\n+${after}\n*** End Patch\nEND`,
    ),
  chip: (tool, args = {}) => ({ tool, args, namespace: "mcp__quick_actions" }),
  question: { tool: "request_user_input", args: { questions: [{ ...QUESTION, id: "colour" }] } },
  limits: {},
  needs: {
    "The project's PATH in its shell": "`allow_login_shell = false`",
    Question: "its feature `default_mode_request_user_input`",
    "A chip added in mid-session": "a restart, which the app makes",
  },
};

const geminiShell = (command: string) => ({
  tool: "run_shell_command",
  args: { command, description: "Try it" },
});
export const gemini: RealAgent = {
  id: "gemini",
  name: "Gemini CLI",
  program: "gemini/node_modules/.bin/gemini",
  flags: "--acp",
  signIn({ home, modelUrl, key }) {
    write(join(home, ".gemini/.env"), `GEMINI_API_KEY=${key}\n`);
    write(join(home, ".gemini/trustedFolders.json"), { [dirname(home)]: "TRUST_FOLDER" });
    write(join(home, ".gemini/settings.json"), {
      security: { auth: { selectedType: "gemini-api-key" } },
      model: { name: "gemini-2.5-flash" },
      privacy: { usageStatisticsEnabled: false },
      general: { enableAutoUpdate: false },
    });
    return { GOOGLE_GEMINI_BASE_URL: modelUrl };
  },
  read: (file_path) => ({ tool: "read_file", args: { file_path } }),
  shell: geminiShell,
  guardedShell: geminiShell,
  edit: (file_path, old_string, new_string) => ({
    tool: "replace",
    args: { file_path, instruction: "Mend it", old_string, new_string },
  }),
  chip: (name, args = {}) => ({ tool: `mcp_quick_actions_${name}`, args }),
  limits: { Question: "Has no question tool over ACP" },
};

const openCodeShell = (command: string) => ({ tool: "shell", args: { command } });
export const openCode: RealAgent = {
  id: "opencode",
  name: "OpenCode",
  program: `opencode/node_modules/@opencode/cli-${process.platform}-${process.arch}/bin/opencode`,
  flags: "acp",
  signIn({ home, modelUrl, key }) {
    const limit = { context: 200_000, output: 4096 };
    write(join(home, ".config/opencode/opencode.json"), {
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
          options: { baseURL: `${modelUrl}/v1`, apiKey: key },
          models: Object.fromEntries(MODELS.map((id) => [id, { limit }])),
        },
      },
    });
    const disabled = ["AUTOUPDATE", "MODELS_FETCH", "FREE_MODELS", "CLAUDE_CODE", "PROJECT_CONFIG"];
    return Object.fromEntries(disabled.map((name) => [`OPENCODE_DISABLE_${name}`, "1"]));
  },
  read: (path) => ({ tool: "read", args: { path } }),
  shell: openCodeShell,
  guardedShell: openCodeShell,
  edit: (path, oldString, newString) => ({ tool: "edit", args: { path, oldString, newString } }),
  chip: (name, args = {}) => ({
    tool: "execute",
    args: { code: `return await tools.quick_actions.${name}(${JSON.stringify(args)})` },
  }),
  question: { tool: "question", args: { questions: [QUESTION] } },
  limits: {},
};

export const pi: RealAgent = {
  id: "pi",
  name: "pi",
  program: "pi/node_modules/.bin/pi-acp",
  signIn({ home, modelUrl, key }) {
    const models = MODELS.map((id) => ({
      id,
      contextWindow: 200_000,
      maxTokens: 4096,
      reasoning: true,
      input: ["text", "image"],
    }));
    write(join(home, ".pi/agent/models.json"), {
      providers: {
        local: { baseUrl: `${modelUrl}/v1`, api: "openai-completions", apiKey: key, models },
      },
    });
    write(join(home, ".pi/agent/settings.json"), {
      defaultProvider: "local",
      defaultModel: "small",
      quietStartup: true,
      enableAnalytics: false,
    });
    const quick_actions = { command: binary, args: ["mcp"], exposure: "direct" };
    write(join(home, ".pi/agent/mcp.json"), { mcpServers: { quick_actions } });
    return { PI_OFFLINE: "1", PI_SKIP_VERSION_CHECK: "1" };
  },
  read: (path) => ({ tool: "read", args: { path } }),
  shell: (command) => ({ tool: "bash", args: { command } }),
  edit: (path, oldText, newText) => ({
    tool: "edit",
    args: { path, edits: [{ oldText, newText }] },
  }),
  chip: (name, args = {}) => ({ tool: `mcp__quick_actions__${name}`, args }),
  limits: { Permission: "Never asks", Question: "Has no question tool" },
  needs: { "A chip as a tool": "[its `mcp.json`](#chips-as-tools)" },
};

export const AGENTS = [claude, codex, gemini, openCode, pi];

/** Signs the agent in, and gives all the variables for a server that has it attached. */
export function attached(agent: RealAgent, place: Place): Record<string, string> {
  const tools = process.env.QUICK_ACTIONS_TOOLS ?? "";
  const program = join(tools, agent.program);
  if (!existsSync(program)) throw new Error(`${program} is missing. Run ./scripts/test-agents.`);
  return {
    ...agent.signIn(place),
    AGENT_COMMAND: `'${program.replaceAll("'", `'\\''`)}' ${agent.flags ?? ""}`,
    PATH: [dirname(program), process.env.PATH].join(delimiter),
    npm_config_offline: "true",
  };
}

function write(path: string, content: string | object): void {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, typeof content === "string" ? content : JSON.stringify(content, null, 2));
}
