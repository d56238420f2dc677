// What keeps a long day's work in view, and in reach of the keyboard.

import { scriptedAgent } from "../support/agent.ts";
import { button, expectStatus, lines, output } from "../support/app.ts";
import { expect, test } from "../support/fixtures.ts";

const FAILS = 'seq 300; echo "$PWD/a.c:7:3: error: no such thing"; seq 300; exit 1';

test("a failed card lists its errors, and a click goes to the line", async ({ app, server }) => {
  await server.add({ name: "Build", command: FAILS });
  await app.open();
  const card = await app.run("Build", "failed");
  const error = card.getByRole("list", { name: "Errors and warnings" }).getByRole("listitem");
  await expect(error).toHaveText(/^error\s*a\.c:7:3\s*no such thing$/);
  await error.click();
  await expect(lines(card).filter({ hasText: "no such thing" })).toBeInViewport();
});

test("an earlier card folds to its last lines, and a click opens it", async ({ app, server }) => {
  await server.add({ name: "Count", command: "seq 50" });
  await app.open();
  const [first, second] = [await app.run("Count"), await app.run("Count")];
  const height = async (card: typeof first) => (await output(card).boundingBox())?.height ?? 0;
  expect(await height(first)).toBeLessThan((await height(second)) / 2);
  await output(first).click();
  await expect.poll(() => height(first)).toBe(await height(second));
});

test("the header links to a dev server in every session of its project", async ({
  app,
  page,
  server,
}) => {
  await server.add({
    name: "Dev",
    command: "echo http://localhost:5173/; sleep 300",
    longRunning: true,
  });
  await app.open();
  await app.run("Dev", "running");
  await app.newSession();
  const link = page.getByRole("link", { name: "Open Dev" });
  await expect(link).toHaveAttribute("href", "http://localhost:5173/");
  await app.chip("Dev").click();
  await expect(link).toHaveCount(0);
});

test("the editor keeps what was typed while another page is open", async ({ app, server }) => {
  await app.open("/settings/quick-actions");
  await app.edit();
  await app.field("Name").fill("Lint");
  await app.field("Command").fill("make lint");
  await app.follow("History");
  await app.follow("Settings");
  await app.save();
  expect(await server.api("GET", "/quick-actions")).toMatchObject({
    actions: [{ name: "Lint", command: "make lint" }],
  });
});

test("a command that is edited while its dialog is open is shown again before it runs", async ({
  app,
  page,
  server,
}) => {
  const id = await server.add({ name: "Deploy", command: "echo old", confirm: true });
  await app.open();
  await app.chip("Deploy").click();
  await server.api("PUT", `/quick-actions/${id}`, { command: "echo new" });
  await expect(page.locator(".chip")).toHaveAttribute("title", /echo new/);
  await button(app.dialog, "Run").click();
  await expect(app.dialog).toContainText("echo new");
  await expect(app.cards).toHaveCount(0);
  await button(app.dialog, "Run").click();
  await expectStatus(app.cards, "succeeded");
});

test.describe("with an agent", () => {
  test.use({ env: { AGENT_COMMAND: scriptedAgent() } });

  test("a question marks its session, and the palette answers it", async ({ app, page }) => {
    await app.open();
    await app.send("ask");
    await expect(app.sidebar.getByText("Needs you")).toBeVisible();
    await expect(page).toHaveTitle(/^Needs you/);
    await page.keyboard.press("Control+k");
    await app.dialog.getByRole("combobox").fill("reject");
    await page.keyboard.press("Enter");
    await expect(app.entries("toolCall")).toContainText("→ Reject");
    await expect(app.sidebar.getByText("Needs you")).toHaveCount(0);
  });
});
