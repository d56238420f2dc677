import { readFileSync } from "node:fs";
import { join } from "node:path";

import { openCode, pi } from "../agents/real-agents.mjs";
import { type ModelRequest, type Reply, startModel, textOf } from "../agents/scripted-model.mjs";
import { type App, button, expectStatus, output } from "../support/app.ts";
import { test as base, expect as baseExpect, socketLost, until } from "../support/fixtures.ts";
import { binary } from "../support/server.ts";

type Script = (request: ModelRequest) => Reply;

const expect = baseExpect.configure({ timeout: 45_000 });
const test = base.extend<{
  attach: (agent: typeof openCode, script: Script) => Promise<ModelRequest[]>;
}>({
  // Restarts the server with a real agent, and gives the list of what its model is sent.
  attach: async ({ server }, use) => {
    let decide: Script;
    const model = await startModel((request) => decide(request));
    await use(async (agent, script) => {
      decide = script;
      const { command, env } = agent(server.home, model.url);
      await server.stop();
      Object.assign(server.env, env, { AGENT_COMMAND: command });
      await server.start();
      return model.requests;
    });
    await model.close();
  },
});
test.describe.configure({ timeout: 120_000 });

const FAILURE = "error: expected hello, found helo";
const CHECK = `word=$(cat greeting.txt); [ "$word" = hello ] || { echo "error: expected hello, found $word"; exit 1; }`;

const conversation = (request: ModelRequest | undefined) =>
  (request?.messages ?? []).map(textOf).join("\n");
const toolResults = ({ messages }: ModelRequest) =>
  messages.filter(({ role }) => role === "tool").map(textOf);
const edit = (app: App): Reply => ({
  tool: "edit",
  args: { path: join(app.server.project, "greeting.txt"), oldString: "helo", newString: "hello" },
});

test.beforeEach(({ server }) => server.write("greeting.txt", "helo\n"));

for (const [name, agent, tag] of [
  ["OpenCode", openCode, "@opencode"],
  ["pi", pi, "@pi"],
] as const) {
  test(
    `${name}'s model gets a digest once, and the conversation goes on after a restart`,
    { tag },
    async ({ app, server, attach, allowErrors }) => {
      const requests = await attach(agent, ({ messages }) => {
        return {
          text: `Answer ${messages.filter(({ role }) => role === "assistant").length + 1}.`,
        };
      });
      const ask = async (text: string, answer: string) => {
        await app.send(text);
        await expect(app.entries("assistant").last()).toHaveText(answer);
        await app.agentIdle();
        expect(
          conversation(requests.at(-1)).split(FAILURE),
          "the digest is there once",
        ).toHaveLength(2);
      };
      await server.add({ name: "Tests", command: CHECK });
      await app.open();
      await app.run("Tests", "failed");
      await ask("First question", "Answer 1.");
      await ask("Second question", "Answer 2.");
      allowErrors(socketLost);
      await app.restartServer();
      await ask("Third question", "Answer 3.");

      expect(conversation(requests.at(-1))).toMatch(
        /found helo.*First question.*Answer 1.*Second question.*Answer 2.*Third/s,
      );
      await expect(app.entries("assistant")).toHaveText(["Answer 1.", "Answer 2.", "Answer 3."]);
      await expect(app.entries("notice")).toHaveCount(0);
    },
  );
}

test("Fix this gives OpenCode the failing line, its edit is approved, and the chip passes", async ({
  app,
  server,
  attach,
}) => {
  const requests = await attach(openCode, (request) =>
    toolResults(request).length ? { text: "Fixed." } : edit(app),
  );
  await server.add({
    name: "Tests",
    command: `seq 20000; (${CHECK}); status=$?; seq 20000; exit $status`,
  });
  await app.open();
  await button(await app.run("Tests", "failed"), "Fix this").click();

  await expect(app.entries("permission")).toContainText(/-helo.*\+hello/s);
  expect(conversation(requests[0])).toContain(FAILURE);
  expect(readFileSync(join(server.project, "greeting.txt"), "utf8")).toBe("helo\n");
  await button(app.entries("permission"), "Allow once").click();
  await expect(app.entries("assistant")).toHaveText("Fixed.");
  await app.run("Tests");
});

test("OpenCode calls a test chip, reads the failure, edits, and calls it again", async ({
  app,
  server,
  attach,
}) => {
  const runTests = {
    tool: "execute",
    args: { code: "return await tools.quick_actions.tests({})" },
  };
  const requests = await attach(openCode, (request) => {
    // If OpenCode has not taken in the tools yet, a model tries again.
    const done = toolResults(request).filter((result) => !result.startsWith("Unknown tool"));
    return [runTests, edit(app), runTests][done.length] ?? { text: "They pass." };
  });
  await server.add({
    name: "Tests",
    command: `echo testing; ${until("go")}; rm go; ${CHECK}`,
    agentCanRun: true,
  });
  await app.open();
  await app.send("Make the tests pass");
  const watch = async (index: number, ending: string) => {
    const card = app.cards.nth(index);
    await expect(output(card)).toContainText("testing");
    await expectStatus(card, "running");
    server.write("go");
    await expectStatus(card, ending);
    await expect(card).toContainText("Run by the agent");
  };
  await watch(0, "failed");
  await button(app.entries("permission"), "Allow once").click();
  await watch(1, "succeeded");
  await expect(app.entries("assistant")).toHaveText("They pass.");

  const results = toolResults(requests[requests.length - 1]).slice(-3);
  expect(results).toEqual([
    expect.stringContaining(FAILURE),
    expect.any(String),
    expect.stringContaining("Succeeded"),
  ]);
  expect(
    conversation(requests[0]).includes("quick_actions.tests"),
    "the chip is offered from the start",
  ).toBe(true);
});

test(
  "pi calls a chip through its own mcp.json, for its own session",
  { tag: "@pi" },
  async ({ app, server, attach }) => {
    const mcpServers = { quick_actions: { command: binary, args: ["mcp"], exposure: "direct" } };
    server.write(join(server.home, ".pi/agent/mcp.json"), JSON.stringify({ mcpServers }));
    await server.add({ name: "Tests", command: CHECK, agentCanRun: true });
    const requests = await attach(pi, (request) => {
      const tool =
        /"name":"(\w*quick_actions\w*tests)"/.exec(JSON.stringify(request))?.[1] ?? "missing";
      return toolResults(request).length ? { text: "It fails." } : { tool, args: {} };
    });
    await app.open();
    await app.send("Run the tests");
    await expect(app.entries("assistant")).toHaveText("It fails.");
    expect(toolResults(requests[requests.length - 1])).toEqual([expect.stringContaining(FAILURE)]);
    await expect(app.cards).toContainText("Seen by the agent");
  },
);
