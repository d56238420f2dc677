// What a turn has changed, results that stay true, and the fix loop.

import { AxeBuilder } from "@axe-core/playwright";

import { attach, scriptedAgent } from "../support/agent.ts";
import { button, expectStatus } from "../support/app.ts";
import { expect, test } from "../support/fixtures.ts";

const TESTS = { name: "Tests", command: "grep -q good a.py", verify: true };

test.beforeEach(async ({ server }) => {
  server.write("a.py", "return 'bad'\n");
  server.write("tests/a.txt", "one\n");
  server.commit();
  await attach(server, scriptedAgent());
});

test("a turn's card shows its diffs, and reverts a file, all, and that again", async ({
  allowErrors,
  app,
  server,
  page,
}) => {
  await app.open();
  await app.ask(`shell sed -i s/bad/good/ a.py; echo '<b>x</b>' >'<i>"new.txt'`);
  const card = app.entries("changes");
  await expect(card).toContainText("2 files changed");
  await expect(card.locator(".paper-green")).toHaveText(["+<b>x</b>", "+return 'good'"]);
  await expect(card.locator(".paper-red .ink-magenta")).toHaveText("return");
  await expect(card.locator("b, i")).toHaveCount(0);
  expect((await new AxeBuilder({ page }).analyze()).violations).toEqual([]);

  const other = await app.newTab();
  await button(card, "Revert a.py").dblclick();
  await expect(button(other.entries("changes"), "Undo a.py")).toBeVisible();
  expect(server.read("a.py")).toBe("return 'bad'\n");
  await button(card, "Revert the rest").click();
  await expect(card.locator(".reverted")).toHaveCount(2);
  await expect(button(card, "Undo revert")).toBeFocused();
  await page.keyboard.press("Enter");
  await expect(card.locator(".reverted")).toHaveCount(0);
  expect(server.read("a.py")).toBe("return 'good'\n");

  allowErrors(/409/);
  server.write("a.py", "mine");
  await button(card, "Revert").click();
  await expect(app.toast).toContainText("changed in the meantime: a.py");
});

test("the header has the branch and the uncommitted files, and opens them", async ({
  app,
  server,
  page,
}) => {
  await app.open();
  await expect(button(page, "main")).toBeVisible();
  server.write("a.py", "return 'mine'\n");
  await button(page, "main · 1 uncommitted").click();
  await expect(app.dialog.locator(".paper-green")).toHaveText("+return 'mine'");
  await expect(button(app.dialog, "Revert")).toHaveCount(0);
  await page.keyboard.press("Escape");
  server.commit();
  await button(page, "main").click();
  await expect(app.dialog).toContainText("Everything is committed.");
});

test("a chip dims in every tab and says why, and Verify makes it true again", async ({
  app,
  server,
}) => {
  await server.add({ ...TESTS, command: "true" });
  await server.add({ name: "Build", command: "date +%N >out", verify: true });
  await server.add({ name: "Other", command: "true" });
  await app.open();
  await app.run("Other");
  await button(app.toolbar, "Verify").click();
  await expect(app.entries("verification")).toContainText("Verify: 2 of 2 passed");
  const other = await app.newTab();
  const dimmed = other.toolbar.locator("[data-stale]");
  await expect(dimmed).toHaveCount(0);

  server.write("a.py", "mine");
  await expect(dimmed).toHaveText(["Tests", "Build"]);
  await expect(app.chip("Tests")).toHaveAttribute("title", /Stale: a.py has changed since it ran/);
  await expect(app.toolbar).toContainText("Tests: a.py has changed since it ran.");
  await app.run("Tests");
  await expect(dimmed).toHaveText(["Build"]);
});

test("Fix this says that it reruns, goes on with the tab elsewhere, and tells of its verdict", async ({
  app,
  server,
  page,
}) => {
  await server.add(TESTS);
  server.write(
    "../fixes",
    "shell until [ -e ../go ]; do sleep .02; done; echo good >a.py; rm tests/a.txt",
  );
  await app.open();
  await button(await app.run("Tests", "failed"), "Fix this and rerun, up to 3 times").click();
  await expect(app.transcript).toContainText('Fixing "Tests", attempt 1 of 3');
  await app.newSession();
  server.write("../go");
  await expect(app.toast).toContainText('"Tests" passes, after 1 attempt. Tests were changed.');
  await page.goBack();
  await expect(app.entries("verdict")).toContainText(
    "Tests or their configuration were edited or deleted: tests/a.txt",
  );
  await expect(app.chip("Tests")).toHaveAttribute("data-state", "succeeded");
  await expect(button(app.transcript, "Run it again")).toHaveCount(0);
});

test("Stop ends a loop while its chip reruns", async ({ app, server, page }) => {
  await server.add({ ...TESTS, command: "test -e slow && sleep 300" });
  server.write("../fixes", "shell touch slow");
  await app.open();
  await button(await app.run("Tests", "failed"), /^Fix this/).click();
  await expectStatus(app.cards.nth(1), "running");
  await button(page, "Stop the agent").click();
  await expect(app.entries("verdict")).toContainText("Stopped");
  await expectStatus(app.cards.nth(1), "cancelled");
});

test("after a fix for any other chip, it offers to run that again and to mark it", async ({
  app,
  server,
}) => {
  await server.add({ ...TESTS, verify: false });
  server.write("../fixes", "shell echo good >a.py");
  await app.open();
  await button(await app.run("Tests", "failed"), "Fix this").click();
  await button(app.transcript, /^Mark it Verify/).click();
  await expect(button(app.toolbar, "Verify")).toBeVisible();
  await expect(app.cards).toHaveCount(1);
  await button(app.transcript, "Run it again").click();
  await expectStatus(app.cards.nth(1), "succeeded");
  await expect(button(app.transcript, "Run it again")).toHaveCount(0);
});

test("Verify after each turn is a switch of the session", async ({
  allowErrors,
  app,
  server,
  page,
}) => {
  await server.add({ ...TESTS, command: "true" });
  await app.open();
  const box = page.getByRole("checkbox", { name: "Verify after each turn" });
  await box.check();
  await app.ask("shell touch new");
  await expect(app.entries("verification")).toContainText("1 of 1 passed");
  await app.reload();
  await expect(box).toBeChecked();
  await app.newSession();
  await expect(box).not.toBeChecked();

  allowErrors(/ERR_FAILED|503/);
  await page.route(/set_auto_verify/, (route) => route.abort());
  await box.click();
  await expect(app.toast).toBeVisible();
  await expect(box).not.toBeChecked();
});
