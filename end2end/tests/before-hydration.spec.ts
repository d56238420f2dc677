import { scriptedAgent } from "../support/agent.ts";
import { type App, button, expectStatus, lines } from "../support/app.ts";
import { expect, test } from "../support/fixtures.ts";
import { prompts, runs } from "../support/stored.ts";

/** Anything that hydration replays has reached the server before this run has. */
async function settle(app: App) {
  await app.server.add({ name: "Marker", command: "true" });
  await app.chip("Marker").click();
  await expectStatus(app.cards.filter({ hasText: "Marker" }), "succeeded");
}

test("a command chip runs at once, exactly once, and the draft is kept", async ({
  app,
  server,
}) => {
  await server.add({ name: "Build", command: "echo built" });
  const hydrate = await app.openUnhydrated();
  await app.composer.fill("my draft");
  await app.chip("Build").dblclick();
  await expect.poll(() => runs(server)).toMatchObject([{ status: "succeeded" }]);

  await hydrate();
  await settle(app);
  await expect(app.cards).toHaveText([/Build/, /Marker/]);
  await expect(app.composer).toHaveValue("my draft");
});

test("a send chip sends at once, exactly once, and the draft is kept", async ({ app, server }) => {
  await server.add({ name: "Review", text: "Review it" });
  const hydrate = await app.openUnhydrated();
  await app.composer.fill("my draft");
  await app.chip("Review").click();
  await expect.poll(() => prompts(server, app.sessionId)).toEqual(["Review it"]);

  await hydrate();
  await settle(app);
  await expect(app.prompts).toHaveText(["Review it"]);
  await expect(app.composer).toHaveValue("my draft");
});

test("an insert chip is replayed once, at the caret", async ({ app, server }) => {
  await server.add({ name: "Insert", text: "X", mode: "insert" });
  const hydrate = await app.openUnhydrated();
  await app.composer.pressSequentially("ab");
  await app.composer.press("ArrowLeft");
  await app.chip("Insert").dblclick();

  await hydrate();
  await settle(app);
  await expect(app.composer).toHaveValue("aXb");
});

for (const [kind, fields] of Object.entries({
  confirm: { confirm: true },
  inputs: { inputs: [{ name: "to", type: "text" }] },
})) {
  test(`a chip with ${kind} waits for its dialog`, async ({ app, server }) => {
    await server.add({ name: "Deploy", command: "echo deployed", ...fields });
    const hydrate = await app.openUnhydrated();
    await app.chip("Deploy").click();

    await hydrate();
    await expect(app.dialog).toContainText("echo deployed");
    expect(await runs(server)).toEqual([]);
    await button(app.dialog, "Run").click();
    await expect(lines(app.cards)).toHaveText(["deployed"]);
  });
}

test("a long-running chip starts, and is not toggled off by a replay", async ({ app, server }) => {
  await server.add({ name: "Serve", command: "sleep 300", longRunning: true });
  const hydrate = await app.openUnhydrated();
  await app.chip("Serve").click();
  await hydrate();
  await settle(app);
  await expectStatus(app.cards.first(), "running");
  await expect(app.cards).toHaveCount(2);
});

test("Enter in the composer sends once", async ({ app }) => {
  const hydrate = await app.openUnhydrated();
  await app.send("Early");
  await hydrate();
  await settle(app);
  await expect(app.prompts).toHaveText(["Early"]);
  await expect(app.composer).toHaveValue("");
});

test("Stop on a card is replayed", async ({ app, server }) => {
  await server.add({ name: "Wait", command: "sleep 300" });
  await app.open();
  const card = await app.run("Wait", "running");
  const hydrate = await app.openUnhydrated();
  await button(card, "Stop").click();
  await hydrate();
  await expectStatus(card, "cancelled");
});

test.describe(() => {
  test.use({ env: { AGENT_COMMAND: scriptedAgent() } });

  for (const text of ["</textarea><b>x</b>", "</script>", "<!--<script>"]) {
    test(`${text} is shown as text, before and after hydration`, async ({ app, page, server }) => {
      const command = `echo '${text}'`;
      await server.add({ name: text, command });
      await server.add({ name: "Prompt", text });
      await app.open();
      await app.chip("Prompt").click();
      await expect(app.entries("assistant")).toHaveText(`You said: ${text}`);
      await app.ask(`say ${text}`);
      await app.run(text);
      await app.composer.fill(text);

      const expectText = async () => {
        await expect(app.chips).toHaveText([text, "Prompt"]);
        await expect(page.getByRole("heading", { level: 1 })).toHaveText(text);
        await expect(app.prompts.first()).toHaveText(text);
        await expect(app.entries("assistant")).toHaveText([`You said: ${text}`, text]);
        await expect(app.cards.locator("code")).toHaveText(command);
        await expect(lines(app.cards)).toHaveText([text]);
        await expect(app.composer).toHaveValue(text);
        await expect(page.locator("b")).toHaveCount(0);
      };
      await expectText();
      const hydrate = await app.openUnhydrated();
      await expectText();
      await hydrate();
      await expectText();

      await app.open("/settings/quick-actions");
      await expect(app.rows.first()).toContainText(command);
      await app.edit("Prompt");
      await expect(app.field("Prompt text")).toHaveValue(text);
    });
  }
});
