import { chmodSync } from "node:fs";
import { join } from "node:path";

import { attach, isAlive, scriptedAgent, starts, turns } from "../support/agent.ts";
import { button } from "../support/app.ts";
import { expect, refused, socketLost, test } from "../support/fixtures.ts";
import { KEY } from "../support/server.ts";

test("an agent on PATH is listed, tested and attached, and earlier prompts wait for a click", async ({
  app,
  page,
  server,
}) => {
  await server.stop();
  server.write(join(server.home, "goose"), `#!/bin/sh\nshift\nexec ${scriptedAgent()}\n`);
  chmodSync(join(server.home, "goose"), 0o755);
  server.env.PATH = `${server.home}:${process.env.PATH}`;
  await server.start();
  await app.open();
  await app.send("Earlier");
  await expect(app.entries("user")).toContainText("Not sent");

  await app.follow("Attach an agent");
  await button(page, "Use goose").click();
  await expect(app.field("Agent command")).toHaveValue("goose acp");
  await button(page, "Test").click();
  const verdict = page.getByText(
    /scripted-agent 1.0.0 starts.*sign-in and its model are not tested/,
  );
  await expect(verdict).toBeVisible();
  await app.field("Agent command").fill("goose acp --crash");
  await expect(verdict).toBeHidden();
  await button(page, "Use goose").click();
  await expect(page.getByRole("heading", { name: "No agent is attached" })).toBeVisible();
  await button(page, "Attach").click();
  await expect(page.getByRole("heading", { name: "An agent is attached" })).toBeVisible();

  await app.follow("Earlier");
  await app.ask("Later");
  expect(turns(server)).toEqual([["Later"]]);
  await button(page, "Send now").click();
  await expect(app.entries("assistant")).toHaveText(["You said: Later", "You said: Earlier"]);

  await app.open("/settings/agent");
  await button(page, "Detach").click();
  await expect(page.getByRole("heading", { name: "No agent is attached" })).toBeVisible();
  await expect.poll(() => starts(server).filter(({ pid }) => isAlive(pid))).toEqual([]);
});

test("Test names what is wrong with a custom command", async ({ app, page, allowErrors }) => {
  await app.open("/settings/agent");
  allowErrors(refused(400));
  await app.field("Agent command").fill("no-such-agent acp");
  await button(page, "Test").click();
  await expect(page.getByText('"no-such-agent" was not found')).toBeVisible();
});

test("a test that hangs does not hide the next", async ({ app, page }) => {
  await app.open("/settings/agent");
  for (const command of ["sleep 60", scriptedAgent()]) {
    await app.field("Agent command").fill(command);
    await button(page, "Test").press("Enter");
  }
  await expect(page.getByText("scripted-agent 1.0.0 starts")).toBeVisible();
});

test.describe("with AGENT_COMMAND", () => {
  test.use({
    env: {
      AGENT_COMMAND: scriptedAgent(),
      PROVIDER_KEY: "for-the-agent",
      UI_PASSWORD: "not-for-the-agent",
    },
  });

  test("the choice cannot be changed in Settings", async ({ app, page }) => {
    await app.open("/settings/agent");
    await expect(app.field("Agent command")).toHaveValue(scriptedAgent());
    await expect(app.field("Agent command")).not.toBeEditable();
    await expect(button(page, /Attach|Detach/)).toHaveCount(0);
  });

  test("it starts when needed, in the project, without the app's secrets, and ends with the server", async ({
    app,
    page,
    server,
  }) => {
    await app.open();
    expect(starts(server)).toEqual([]);
    const child = Number(/\d+/.exec(await (await app.ask("child")).innerText()));
    const [{ pid, cwd, env }] = starts(server);
    expect(cwd).toBe(server.project);
    expect(env.PROVIDER_KEY).toBe("for-the-agent");
    expect(JSON.stringify(env)).not.toMatch(new RegExp(`${KEY}|not-for-the-agent`));

    expect([pid, child].map(isAlive)).toEqual([true, true]);
    await page.close();
    await server.stop();
    await expect.poll(() => [pid, child].map(isAlive)).toEqual([false, false]);
  });

  test("only four agents live at once, and a fifth session waits for one of them", async ({
    app,
    page,
    server,
  }) => {
    await app.open();
    for (const n of [1, 2, 3, 4]) {
      await app.send(`slow turn ${n}`);
      await expect(app.entries("assistant")).toHaveText("Working…");
      await app.newSession();
    }
    await app.send("Fifth");
    await expect(page.getByText("Waiting for an agent in another session")).toBeVisible();
    await app.follow("slow turn 1");
    await button(page, "Stop the agent").click();
    await app.follow("Fifth");
    await expect(app.entries("assistant")).toHaveText("You said: Fifth");
    expect(starts(server).map(({ pid }) => isAlive(pid))).toEqual([false, true, true, true, true]);
  });
});

for (const [fault, command, cause] of [
  ["missing", "no-such-agent", /no-such-agent.*not found/],
  ["crashing", scriptedAgent("--crash"), /code 3.*out of cheese/s],
  ["signed-out", scriptedAgent("--signed-out"), /not signed in.*scripted-agent login/],
  ["garbage-printing", scriptedAgent("--garbage"), /not ACP.*<html>/],
  ["silent", scriptedAgent("--silent"), /did not answer/],
] as const) {
  test(`a ${fault} agent gives its cause and a Retry, and chips keep working`, async ({
    app,
    server,
  }) => {
    // An agent has a minute for its handshake.
    test.slow(fault === "silent");
    await server.add({ name: "Build", command: "true", shareWithAgent: false });
    await attach(server, command);
    await app.open();
    await app.send("Keep me");
    await app.run("Build");
    await expect(app.entries("notice")).toContainText(cause, { timeout: 70_000 });

    await attach(server, scriptedAgent());
    await button(app.entries("notice"), "Retry").click();
    await expect(app.entries("assistant")).toHaveText("You said: Keep me");
    await expect(app.prompts).toHaveText(["Keep me"]);
    await expect(button(app.transcript, "Retry")).toHaveCount(0);
  });
}

for (const [memory, notices] of Object.entries({ resume: [], load: [], none: [/starts anew/] })) {
  test(`the conversation goes on after a restart, with an agent whose memory is "${memory}"`, async ({
    app,
    server,
    allowErrors,
  }) => {
    await attach(server, scriptedAgent(`--memory ${memory}`));
    await app.open();
    await app.ask("One");
    allowErrors(socketLost);
    await app.restartServer();
    await app.ask("Two");
    await app.reload();
    await expect(app.prompts).toHaveText(["One", "Two"]);
    await expect(app.entries("assistant")).toHaveText(["You said: One", "You said: Two"]);
    await expect(app.entries("notice")).toHaveText(notices);
  });
}
