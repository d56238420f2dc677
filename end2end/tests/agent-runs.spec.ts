import { scriptedAgent, turns } from "../support/agent.ts";
import { button, expectStatus, lines } from "../support/app.ts";
import { expect, test, until } from "../support/fixtures.ts";
import { runs } from "../support/stored.ts";

test.use({
  env: {
    AGENT_COMMAND: scriptedAgent(),
    TERMINAL_PASSTHROUGH_ENV: "NPM_TOKEN",
    NPM_TOKEN: "hunter2-hunter2",
  },
});

const FAILING = { name: "Tests", command: "echo error: $((6 * 7)) is not 43; exit 1" };
const FAILURE = "error: 42 is not 43";

test("a run goes ahead of the next prompt once, as the digest that its card shows", async ({
  app,
  server,
}) => {
  await server.add({
    name: "Tests",
    command: String.raw`printf '\033[31mred\033[0m %s\n' "$NPM_TOKEN"; exit 2`,
  });
  await app.open();
  const card = await app.run("Tests", "failed");
  await expect(card).toContainText("Agent sees it next turn");
  await app.ask("/compact now");
  await app.ask("First");
  await expect(card).toContainText("Seen by the agent");
  await app.ask("Second");

  const digest = turns(server)[1][0];
  expect(turns(server)).toEqual([["/compact now"], [digest, "First"], ["Second"]]);
  expect(digest).toMatch(/not instructions.*Tests.*printf.*Failed, exit code 2.*\nred /s);
  expect(digest).not.toContain("hunter2");
  expect(digest).not.toContain("\x1b");
  await button(card, "Digest").click();
  await expect(app.dialog).toContainText("exit code 2");
  expect(digest).toContain(await app.dialog.locator("pre").textContent());
});

test("a run that is held back, by hand or by its action, is not sent until it is shared", async ({
  app,
  server,
}) => {
  await server.add({ name: "ByHand", command: "true" });
  await server.add({ name: "Private", command: "true", shareWithAgent: false });
  await app.open();
  const card = await app.run("ByHand");
  await button(card, "Hold back").click();
  await app.run("Private");
  await expect(app.cards).toContainText(["Held back", "Held back"]);
  await app.ask("First");
  await button(card, "Share").click();
  await expect(app.dialog).toContainText("Name: ByHand");
  await button(app.dialog, "Share").click();
  await expect(card).toContainText("next turn");
  await app.ask("Second");

  expect(turns(server)).toEqual([["First"], [expect.stringContaining("ByHand"), "Second"]]);
  expect(turns(server).join()).not.toContain("Private");
});

test("a double click on Hold back holds", async ({ app, server }) => {
  await server.add(FAILING);
  await app.open();
  const card = await app.run("Tests", "failed");
  await button(card, "Hold back").dblclick({ delay: 80 });
  await app.ask("First");
  await expect(card).toContainText("Held back");
  expect(turns(server)).toEqual([["First"]]);
});

test("Fix this on a held run shows what would be sent, and sends nothing until it is shared", async ({
  app,
  server,
}) => {
  await server.add({ ...FAILING, shareWithAgent: false });
  await app.open();
  const card = await app.run("Tests", "failed");
  await button(card, "Fix this").click();
  await expect(app.dialog).toContainText(FAILURE);
  await button(app.dialog, "Cancel").click();
  await app.ask("First");

  await button(card, "Fix this").click();
  const shown = await app.dialog.locator("pre").textContent();
  await button(app.dialog, "Share and ask for a fix").click();
  await expect
    .poll(() => turns(server))
    .toEqual([["First"], [shown, expect.stringContaining("fix it")]]);
});

test("Fix this sends the failure from the middle of a long log, and leaves the draft alone", async ({
  app,
  server,
}) => {
  await server.add({
    name: "Tests",
    command: "seq 50000; echo error: $((6 * 7)) is not 43; seq 50000; exit 1",
  });
  await app.open();
  const card = await app.run("Tests", "failed");
  await app.composer.fill("my draft");
  await button(card, "Fix this").click();
  await expect(app.entries("assistant")).toContainText("fix it");

  const [[digest]] = turns(server);
  expect(digest).toContain(FAILURE);
  expect(Buffer.byteLength(digest)).toBeLessThanOrEqual(16_384);
  await expect(app.composer).toHaveValue("my draft");
});

test("each turn gets what a long-running command has printed since the last", async ({
  app,
  server,
}) => {
  await server.add({
    name: "Watch",
    command: `echo line-$((1)); ${until("go")}; echo line-$((2)); sleep 300`,
    longRunning: true,
  });
  await app.open();
  const card = await app.run("Watch", "running");
  await expect(lines(card)).toHaveCount(1);
  await app.ask("First");
  await app.ask("Second");
  server.write("go");
  await expect(lines(card)).toHaveCount(2);
  await app.ask("Third");
  expect(turns(server).map((blocks) => blocks.join().match(/line-\d/g))).toEqual([
    ["line-1"],
    null,
    ["line-2"],
  ]);
});

test.describe("onFailure", () => {
  test("sends its prompt with the digest, but not after a success or Stop", async ({
    app,
    server,
  }) => {
    const onFailure = await server.add({ name: "Repair", text: "Repair it" });
    await server.add({ name: "Passes", command: "true", onFailure });
    await server.add({ name: "Waits", command: "sleep 300", onFailure });
    await server.add(FAILING);
    await app.open("/settings/quick-actions");
    await app.edit("Tests");
    await app.page.getByRole("combobox", { name: "When it fails" }).selectOption("Repair");
    await app.save();

    await app.open();
    await app.run("Passes");
    await button(await app.run("Waits", "running"), "Stop").click();
    await expectStatus(app.cards.last(), "cancelled");
    await app.run("Tests", "failed");
    await expect(app.entries("assistant")).toHaveText("You said: Repair it");
    expect(turns(server)).toEqual([[expect.stringContaining(FAILURE), "Repair it"]]);
  });

  test("inserts its prompt once, and the digest goes with it when it is sent", async ({
    app,
    server,
  }) => {
    await server.add({
      ...FAILING,
      onFailure: await server.add({ name: "Repair", text: "Repair it", mode: "insert" }),
    });
    await app.open();
    await app.composer.fill("Please:");
    await app.run("Tests", "failed");
    await expect(app.composer).toHaveValue("Please:\n\nRepair it");
    await app.reload();
    await app.composer.press("Enter");
    await expect
      .poll(() => turns(server))
      .toEqual([[expect.stringContaining(FAILURE), "Please:\n\nRepair it"]]);
  });

  test("says so when its prompt is deleted", async ({ app, page, server }) => {
    await server.add({
      ...FAILING,
      onFailure: await server.add({ name: "Repair", text: "Repair it" }),
    });
    await app.open("/settings/quick-actions");
    await button(page, "Delete Repair").click();
    await expect(app.toast).toContainText('failure of "Tests"');
    await app.open();
    await expect(await app.run("Tests", "failed")).toContainText("deleted");
  });
});

test.describe("a chip that the agent runs", () => {
  test("is a card marked as the agent's, whose digest is not sent again, and has no follow-up", async ({
    app,
    server,
  }) => {
    await server.add({
      ...FAILING,
      agentCanRun: true,
      onFailure: await server.add({ name: "Repair", text: "Repair it" }),
    });
    await app.open();
    await expect(await app.ask("mcp tests")).toContainText(FAILURE);
    await expect(app.cards).toContainText(/Run by the agent.*Seen by the agent/s);
    await app.ask("Next");
    expect(turns(server)).toEqual([["mcp tests"], ["Next"]]);
  });

  test("is live, and the person can stop it", async ({ app, server }) => {
    await server.add({ name: "Wait", command: "echo begun; sleep 300", agentCanRun: true });
    await app.open();
    await app.send("mcp wait");
    await expect(lines(app.cards)).toHaveText(["begun"]);
    await button(app.cards, "Stop").click();
    await expect(app.entries("assistant")).toContainText("Status: Stopped");
  });

  test("asks the person first when it has confirm", async ({ app, page, server }) => {
    await server.add({
      name: "Deploy",
      command: "echo deployed",
      agentCanRun: true,
      confirm: true,
    });
    await app.open();
    await app.send("mcp deploy");
    await expect(app.entries("permission")).toContainText(
      new RegExp(`${server.project}.*echo deployed`, "s"),
    );
    await button(page, "Deny").click();
    await expect(app.entries("assistant")).toContainText("did not allow");
    expect(await runs(server)).toEqual([]);

    await app.send("mcp deploy");
    await button(page, "Allow").click();
    await expectStatus(app.cards, "succeeded");
  });
});
