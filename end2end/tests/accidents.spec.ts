// No key or click does more than the person meant.

import { scriptedAgent } from "../support/agent.ts";
import { type App, button, expectStatus } from "../support/app.ts";
import { expect, test, until } from "../support/fixtures.ts";
import { runs, runsSoFar } from "../support/stored.ts";

async function holdEnter({ page }: App) {
  for (let repeats = 0; repeats < 20; repeats++) {
    await page.keyboard.down("Enter");
    await page.waitForTimeout(15);
  }
  await page.keyboard.up("Enter");
}

test.describe("a confirm chip", () => {
  test.beforeEach(async ({ app, server }) => {
    await server.add({ name: "Deploy", command: "echo old", confirm: true, shortcut: "Alt+G" });
    await app.open();
  });

  test("is not confirmed by an Enter that is held, and runs once for a fresh one", async ({
    app,
  }) => {
    await app.chip("Deploy").focus();
    await holdEnter(app);
    await expect(app.dialog).toBeVisible();
    expect(await runs(app.server)).toEqual([]);
    await holdEnter(app);
    await expect(app.dialog).toBeHidden();
    await expectStatus(app.cards, "succeeded");
    expect(await runsSoFar(app)).toHaveLength(1);
  });

  test("is not confirmed by typing on after its shortcut", async ({ app, page }) => {
    await app.composer.fill("my draft");
    await page.keyboard.press("Alt+G");
    await expect(button(app.dialog, "Run")).toBeFocused();
    await page.keyboard.type(" and so on\n");
    await expect(app.dialog).toBeVisible();
    await page.keyboard.press("Escape");

    await page.keyboard.press("Alt+G");
    await expect(button(app.dialog, "Run")).toBeFocused();
    await page.keyboard.press("Space");
    await holdEnter(app);
    await expectStatus(app.cards, "succeeded");
    await expect(app.composer).toHaveValue("my draft");
    expect(await runsSoFar(app)).toHaveLength(1);
  });
});

test("typing on after a shortcut does not tick a box and confirm", async ({
  app,
  page,
  server,
}) => {
  const inputs = [{ name: "force", type: "boolean" }];
  await server.add({ name: "Deploy", command: "true", confirm: true, shortcut: "Alt+G", inputs });
  await app.open();
  await app.composer.focus();
  await page.keyboard.press("Alt+G");
  await expect(button(app.dialog, "Run")).toBeFocused();
  await page.keyboard.type(" ok\n");
  await expect(app.dialog.getByRole("checkbox")).not.toBeChecked();
  await page.keyboard.press("Escape");
  expect(await runsSoFar(app)).toEqual([]);
});

test("a second press of Stop does not rerun either", async ({ app, page, server }) => {
  await server.add({ name: "Build", command: "sleep 60" });
  await app.open();
  const card = await app.run("Build", "running");
  await page.clock.install();
  await page.clock.pauseAt(Date.now() + 1000);
  await button(card, "Stop").press("Enter");
  await expectStatus(card, "cancelled");
  await page.clock.runFor(150);
  await page.keyboard.press("Enter");
  await page.clock.resume();
  expect(await runsSoFar(app)).toHaveLength(1);
});

test("an Enter that is held runs a plain chip once", async ({ app, server }) => {
  await server.add({ name: "Build", command: "true" });
  await app.open();
  await app.chip("Build").focus();
  await holdEnter(app);
  expect(await runsSoFar(app)).toHaveLength(1);
});

for (const [way, waits] of Object.entries({ "arrives late": 150, "was resting there": 1200 })) {
  test(`a click on Stop does not rerun when the pointer ${way}`, async ({ app, page, server }) => {
    await server.add({ name: "Build", command: `${until("go")}; exit 1` });
    await app.open();
    const card = await app.run("Build", "running");
    const stop = (await button(card, "Stop").boundingBox())!;
    const [x, y] = [stop.x + 4, stop.y + stop.height / 2];
    if (waits > 150) await page.mouse.move(x, y);
    // The page's own clock decides when the click comes, however busy the machine is.
    await page.clock.install();
    await page.clock.pauseAt(Date.now() + 1000);
    server.write("go");
    await expectStatus(card, "failed");
    await page.clock.runFor(waits);
    await page.mouse.click(x, y);
    await page.clock.resume();
    expect(await runsSoFar(app)).toHaveLength(1);
    await expect(app.prompts).toHaveCount(0);

    await button(card, "Run again").click();
    await expect(app.cards).toHaveCount(3);
  });
}

test("a click to stop a server that has just died does not start it", async ({
  app,
  page,
  server,
}) => {
  await server.add({ name: "Serve", command: until("go"), longRunning: true });
  await app.open();
  const card = await app.run("Serve", "running");
  await expect(app.chip("Serve")).toHaveAttribute("aria-pressed", "true");
  await page.clock.install();
  await page.clock.pauseAt(Date.now() + 1000);
  server.write("go");
  await expect(app.chip("Serve")).toHaveAttribute("aria-pressed", "false");
  await app.chip("Serve").click({ force: true });
  await page.clock.resume();
  await expectStatus(card, "succeeded");
  expect(await runsSoFar(app)).toHaveLength(1);
});

test.describe("with an agent", () => {
  test.use({ env: { AGENT_COMMAND: scriptedAgent() } });

  test("a permission request shows all that it allows, leads with Allow once, and keeps it", async ({
    app,
  }) => {
    await app.open();
    await app.send("risky");
    const question = app.entries("permission");
    await expect(question).toContainText(/rm -rf 'my files'.*\/srv/s);
    await expect(question.getByRole("button")).toHaveText(["Allow once", "Always allow", "Reject"]);
    await expect(question.locator(".primary")).toHaveText("Allow once");
    await button(question, "Allow once").click();
    await app.reload();
    await expect(question).toHaveCount(0);
    await app.entries("toolCall").getByText("→ Allow once").click();
    await expect(app.entries("toolCall").getByText("rm -rf 'my files'")).toBeVisible();
  });
});
