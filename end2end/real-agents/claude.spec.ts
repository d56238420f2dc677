import { rmSync } from "node:fs";
import { join } from "node:path";

import { claude } from "../agents/real-agents.ts";
import { button } from "../support/app.ts";
import { socketLost, until } from "../support/fixtures.ts";
import { CHECK, expect, replied, restartWith, testsOf } from "./fixtures.ts";

const test = testsOf(claude);

test.describe("Claude Code", { tag: "@claude" }, () => {
  test("what it does by itself after a background command is work, which Stop ends", async ({
    app,
    server,
    model,
  }) => {
    const background = { command: until("go"), description: "Wait", run_in_background: true };
    model.script({ tool: "Bash", args: background }, "It runs.", () => new Promise(() => {}));
    await app.open();
    await app.send("Start it");
    await replied(app, "It runs.");
    server.write("go");
    await expect(app.transcript).toContainText("The agent is working");
    await expect.poll(() => model.requests.length).toBe(3);
    await button(app.page, "Stop the agent").click();
    await expect(app.entries("notice")).toHaveText("Stopped.");
    await app.agentIdle();
  });

  test("its plan is shown once as Markdown, and the mode that approval brings is kept", async ({
    app,
    model,
    allowErrors,
  }) => {
    const mode = app.page.getByRole("combobox", { name: "Mode", exact: true });
    await app.open();
    await app.send("Hello");
    await replied(app);
    await mode.selectOption("plan");
    await expect(mode).toHaveValue("plan");
    // It names a file for the plan, and takes the plan from there.
    const writePlan = ({ body }: { body: string }) => ({
      tool: "Write",
      args: {
        file_path: /\/[^\s"\\]*\/plans\/[\w-]+\.md/.exec(body)?.[0],
        content: "## Steps\n\n1. Mend it",
      },
    });
    model.script(writePlan, { tool: "ExitPlanMode", args: {} }, "Going ahead.");
    await app.send("Plan it");
    await expect(app.transcript.getByRole("heading", { name: "Steps" })).toHaveCount(1);
    await expect(app.entries("permission")).not.toContainText("##");
    await replied(app, "Going ahead.");
    await expect(mode).not.toHaveValue("plan");
    const approved = await mode.inputValue();
    allowErrors(socketLost);
    await app.restartServer();
    await app.send("Go on");
    await replied(app);
    await expect(mode).toHaveValue(approved);
  });

  test("under MINIMAL_UI, earlier calls show no chip's command or output", async ({
    app,
    server,
    model,
    page,
  }) => {
    await server.add({ name: "Tests", command: CHECK, agentCanRun: true });
    const readLog = ({ body }: { body: string }) =>
      claude.chip("read_run_log", { runId: /command-run id=\\"([\w-]+)/.exec(body)?.[1] });
    model.script(claude.chip("tests"), readLog, claude.shell("echo plain"));
    await app.open();
    await app.send("Run the tests");
    await replied(app);
    const shown = async () => {
      const messages = await server.api("GET", `/sessions/${app.sessionId}/messages`);
      return JSON.stringify(messages) + (await page.content());
    };
    expect(await shown()).toMatch(/\d+: error: expected hello/);
    const path = new URL(page.url()).pathname;
    await page.goto("about:blank");
    await restartWith(server, { MINIMAL_UI: "1" });
    await app.open(path);
    await expect(app.entries("toolCall")).toContainText("echo plain");
    expect(await shown()).not.toMatch(/greeting.txt|expected hello/);
  });

  test("Test says when it is signed out, and how to sign in", async ({ server }) => {
    const tested = () => server.api("POST", "/agent/test", { command: server.env.AGENT_COMMAND });
    expect(await tested()).toMatchObject({ hasSignIn: true });
    rmSync(join(server.home, ".claude/settings.json"));
    await expect(tested()).rejects.toThrow(/not signed in.*claude-agent-acp --cli auth login/);
  });
});
