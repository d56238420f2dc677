// Shell commands from the composer, and what a card's command can be made into.

import type { Route } from "@playwright/test";

import { scriptedAgent, turns } from "../support/agent.ts";
import { type App, button, expectStatus, lines } from "../support/app.ts";
import { expect, refused, requestLost, test, until } from "../support/fixtures.ts";
import { actions, prompts, runs } from "../support/stored.ts";

const hint = (app: App) => app.page.getByText(/shell command, in/);

async function type(app: App, text: string) {
  await app.composer.focus();
  await app.page.keyboard.type(text);
}

test("a typed ! runs a command on a terminal, and ↑ recalls it", async ({ app, page, server }) => {
  await app.open();
  await type(app, "!");
  await expect(hint(app)).toBeVisible();
  await type(app, "[ -t 0 ] && pwd\n");
  await expect(lines(app.cards)).toHaveText([server.project]);
  await expect(hint(app)).toBeHidden();
  await type(app, "!echo two\n");
  await expect(app.cards).toHaveCount(2);

  await app.reload();
  await type(app, "!half");
  for (const [key, text] of [
    ["ArrowUp", "echo two"],
    ["ArrowUp", "[ -t 0 ] && pwd"],
    ["ArrowUp", "[ -t 0 ] && pwd"],
    ["ArrowDown", "echo two"],
    ["ArrowDown", "half"],
  ]) {
    await page.keyboard.press(key);
    await expect(app.composer).toHaveValue(text);
  }
  await app.reload();
  await expect(hint(app)).toBeVisible();
  await expect(app.composer).toHaveValue("half");
  await app.composer.press("Escape");
  await app.composer.press("Enter");
  await expect(app.prompts).toHaveText(["!half"]);
  await button(app.cards.last(), "Run again").click();
  await expect(lines(app.cards.nth(2))).toHaveText(["two"]);
});

test("a ! that is pasted, inserted, withdrawn or posted is a message", async ({ app, server }) => {
  await server.add({ name: "Insert", text: "!touch inserted", mode: "insert" });
  await server.add({ name: "Send", text: "!touch sent" });
  await app.open();
  await app.send("!touch pasted");
  await app.chip("Send").click();
  await type(app, "!left");
  await app.chip("Insert").click();
  await expect(hint(app)).toBeHidden();
  await app.composer.press("Enter");
  await server.api("POST", `/sessions/${app.sessionId}/prompt`, { text: "!touch posted" });
  await expect(app.prompts).toHaveCount(4);
  await type(app, "!");
  await button(app.transcript, "Withdraw").last().click();
  await expect(app.composer).toHaveValue("!touch posted");
  await app.composer.press("Enter");
  await expect.poll(() => prompts(server, app.sessionId)).toHaveLength(4);
  expect(await runs(server)).toEqual([]);
});

test("a follow-up waits until the command has left the composer", async ({ app, page, server }) => {
  const onFailure = await server.add({ name: "Fix", text: "Fix it", mode: "insert" });
  await server.add({ name: "Test", command: `${until("go")}; exit 1`, onFailure });
  await app.open();
  const card = await app.run("Test", "running");
  await type(app, "!echo hi");
  server.write("go");
  await expectStatus(card, "failed");
  await page.waitForTimeout(1500);
  await expect(app.composer).toHaveValue("echo hi");
  await page.keyboard.press("Enter");
  await expect(app.composer).toHaveValue("Fix it");
});

test("a ! that is typed before the page is live is a command too", async ({ app }) => {
  const hydrate = await app.openUnhydrated();
  await type(app, "!echo early\n");
  await hydrate();
  await expect(lines(app.cards)).toHaveText(["early"]);
  await expect(app.prompts).toHaveCount(0);
});

test("a message that is typed before the page is live does not run the command from before", async ({
  app,
  page,
  server,
}) => {
  await app.open();
  await type(app, "!touch stale");
  const hydrate = await app.openUnhydrated();
  await type(app, "hello\n");
  await hydrate();
  await expect(app.prompts).toHaveText(["hello"]);
  await type(app, "!");
  await page.keyboard.press("ArrowUp");
  await expect(app.composer).toHaveValue("touch stale");
  expect(await runs(server)).toEqual([]);
});

test("a message that fails waits until the command has left the composer", async ({
  app,
  page,
  allowErrors,
}) => {
  allowErrors(requestLost, refused(503));
  await app.open();
  const sent = new Promise<Route>((resolve) => void page.route("**/rpc/send_prompt", resolve));
  await app.send("first");
  await type(app, "!echo ");
  await (await sent).abort();
  await expect(app.toast).toBeVisible();
  await type(app, "whole\n");
  await expect(lines(app.cards)).toHaveText(["whole"]);
  await expect(app.composer).toHaveValue("first");
});

test("a Share covers one run, and a chip that is saved from a run has its arguments", async ({
  app,
  server,
}) => {
  const id = await server.add({ name: "Clean", command: "printf '<%s>'", shareWithAgent: false });
  await app.open();
  await server.api("POST", `/quick-actions/${id}/run`, {
    sessionId: app.sessionId,
    arguments: ["--dry run;"],
  });
  await button(app.cards, "Run again").click();
  const second = app.cards.nth(1);
  await server.api("PATCH", `/runs/${(await second.getAttribute("data-run"))!}`, { held: false });
  await button(second, "Save as chip").click();
  await app.field("Name").fill("Dry");
  await button(app.dialog, "Save").click();
  await expect(lines(await app.run("Dry"))).toHaveText(["<--dry run;>"]);
  expect((await runs(server))[0]).toMatchObject({ sharing: "held" });
});

test("Edit and run does not start a running server a second time", async ({ app, server }) => {
  await server.add({ name: "Dev", command: "echo up; sleep 60", longRunning: true });
  await app.open();
  await button(await app.run("Dev", "running"), "Edit and run").click();
  await app.composer.press("Enter");
  await expect(app.toast).toContainText("already running");
  await button(app.cards, "Stop").click();
  await expectStatus(app.cards, "cancelled");
  await button(app.cards, "Edit and run").click();
  await app.composer.press("Enter");
  await expectStatus(app.cards.nth(1), "running");
  await app.chip("Dev").click();
  await type(app, "!echo other\n");
  await expect(lines(app.cards)).toHaveText(["up", "up", "other"]);
});

test("a command that is refused comes back", async ({ app, page, allowErrors }) => {
  allowErrors(refused(400));
  await app.open();
  await type(app, "!");
  await page.keyboard.insertText("x".repeat(9000));
  await page.keyboard.press("Enter");
  await expect(app.toast).toContainText("8,192");
  await expect(hint(app)).toBeVisible();
  await expect(app.composer).toHaveValue("x".repeat(9000));
});

test("Edit and run, ↑ and Save as chip keep privacy, confirm and values", async ({
  app,
  page,
  server,
}) => {
  const inputs = [{ name: "to", type: "text", default: "prod" }];
  await server.add({
    name: "Deploy",
    command: "echo $INPUT_TO",
    confirm: true,
    shareWithAgent: false,
    inputs,
  });
  await app.open();
  await app.chip("Deploy").click();
  await button(app.dialog, "Run").click();
  await app.composer.fill("my draft");
  await button(app.cards, "Edit and run").click();
  await expect(page.getByText("A private shell command")).toBeVisible();
  await page.keyboard.type(" again\n");
  await button(app.dialog, "Run").click();
  await expect(lines(app.cards.nth(1))).toHaveText(["prod again"]);
  await expect(app.composer).toHaveValue("my draft");

  await app.composer.fill("");
  await type(app, "!");
  await page.keyboard.press("ArrowUp");
  await expect(app.composer).toHaveValue("echo $INPUT_TO again");
  await page.keyboard.press("Enter");
  await button(app.dialog, "Run").click();
  await expect(app.cards).toHaveCount(3);
  expect(await runs(server)).toMatchObject(Array(3).fill({ sharing: "held", confirm: true }));

  await button(app.cards.last(), "Save as chip").click();
  await app.field("Name").fill("Again");
  await button(app.dialog, "Save").click();
  await expect(app.chip("Again")).toBeVisible();
  expect((await actions(server))[1]).toMatchObject({
    command: "echo $INPUT_TO again",
    confirm: true,
    shareWithAgent: false,
    inputs: [{ name: "to" }],
  });
});

test.describe("with an agent", () => {
  test.use({ env: { AGENT_COMMAND: scriptedAgent() } });

  test("it sees a one-off, and its shell block waits in the composer", async ({ app, server }) => {
    await app.open();
    await type(app, "!echo seen; sleep 60\n");
    await expect(lines(app.cards)).toHaveText(["seen"]);
    const reply = await app.ask("say ```console\n$ echo one\none\n$ echo two\n```\n```js\n1\n```");
    expect(turns(server)[0][0]).toContain("seen\n");
    await expect(button(reply, "Copy")).toHaveCount(2);
    await button(reply, "Run").click();
    await expect(app.composer).toHaveValue("echo one\necho two");
    expect(await runs(server)).toHaveLength(1);
    await app.page.keyboard.press("Enter");
    await expect(lines(app.cards.nth(1))).toHaveText(["one", "two"]);
  });
});

test.describe("under MINIMAL_UI", () => {
  test.use({ env: { AGENT_COMMAND: scriptedAgent(), MINIMAL_UI: "true" } });

  test("a ! is a message, and a shell block has no Run", async ({ app }) => {
    await app.open();
    const reply = await app.ask("say ```sh\nls\n```");
    await expect(reply.getByRole("button")).toHaveText(["Copy"]);
    await type(app, "!ls\n");
    await expect(app.prompts.last()).toHaveText("!ls");
  });
});
