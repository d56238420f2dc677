import type { Locator, Page } from "@playwright/test";

import { scriptedAgent } from "../support/agent.ts";
import { button, expectStatus } from "../support/app.ts";
import { expect, refused, test } from "../support/fixtures.ts";
import { actions } from "../support/stored.ts";

async function tabTo(target: Locator, key = "Tab") {
  await expect(target).toBeVisible();
  for (let presses = 0; presses < 60; presses++) {
    if (await target.evaluate((element) => element === document.activeElement)) break;
    await target.page().keyboard.press(key);
  }
  await expect(target).toBeFocused();
  await expect(target).not.toHaveCSS("outline-style", "none");
}

async function pick(page: Page, letters: string) {
  await page.keyboard.press("Control+K");
  await expect(page.getByRole("dialog").getByRole("combobox")).toBeFocused();
  await page.keyboard.type(letters);
  await page.keyboard.press("Enter");
}

test("the palette finds actions and sessions by a few letters, and one key reruns", async ({
  app,
  page,
  server,
}) => {
  await server.add({ name: "Lint", command: "true" });
  await server.add({ name: "Unit tests", command: "true" });
  await app.open();
  await app.send("Parser work");
  await app.newSession();
  await pick(page, "prsr");
  await expect(app.prompts).toHaveText(["Parser work"]);
  await pick(page, "utst");
  await expect(app.cards).toHaveText([/Unit tests.*Succeeded/s]);
  await page.keyboard.press("Alt+R");
  await expect(app.cards).toHaveText([/Unit tests/, /Unit tests/]);
});

test("a shortcut is recorded in the editor, a clash is reported, and it fires while typing", async ({
  app,
  page,
  server,
  allowErrors,
}) => {
  await server.add({ name: "Lint", command: "true", shortcut: "Alt+L" });
  await server.add({ name: "Tests", command: "true" });
  await app.open("/settings/quick-actions");
  await app.edit("Tests");
  const shortcut = app.field("Shortcut");
  await shortcut.press("Control+k");
  await expect(shortcut).toHaveAccessibleDescription(/palette/);
  await shortcut.press("Alt+l");
  await expect(shortcut).toHaveAccessibleDescription(/Lint/);
  allowErrors(refused(409), refused(400));
  await button(page, "Save").click();
  await expect(shortcut).toBeFocused();
  await expect(shortcut).toHaveAccessibleDescription(/Lint/);
  await shortcut.press("Alt+t");
  await app.save();
  expect(await actions(server)).toMatchObject([{ shortcut: "Alt+L" }, { shortcut: "Alt+T" }]);

  await app.open();
  await app.composer.fill("my draft");
  await page.keyboard.press("Alt+t");
  await expect(app.cards).toHaveText([/Tests/]);
  await expect(app.composer).toHaveValue("my draft");
});

test("a dialog takes the focus, and gives it back", async ({ app, page, server }) => {
  await server.add({ name: "Deploy", command: "true", confirm: true });
  await app.open();
  for (const name of ["Deploy", "Add a chip", "Rename session", "Delete session", "Add project"]) {
    await button(page, name).press("Enter");
    await expect(app.dialog.locator(":focus")).toHaveCount(1);
    await page.keyboard.press("Escape");
    await expect(app.dialog).toBeHidden();
    await expect(button(page, name)).toBeFocused();
  }
});

test("each of 200 actions can be reached on a small screen", async ({ app, page, server }) => {
  const many = Array.from({ length: 200 }, (_, n) => ({
    id: `${n}`,
    name: `Task ${n + 1}`,
    command: "true",
  }));
  server.write(`${server.data}/quick-actions.json`, JSON.stringify(many));
  await expect.poll(() => actions(server)).toHaveLength(200);
  await page.setViewportSize({ width: 360, height: 640 });
  await app.open();

  const more = button(app.toolbar, /^\d+ more$/);
  await expect(async () => {
    await expect(more).toHaveText(
      `${200 - (await app.chips.filter({ visible: true }).count())} more`,
    );
    await expect(app.chips.filter({ visible: true }).last()).toBeInViewport({
      ratio: 1,
      timeout: 100,
    });
  }).toPass({ timeout: 10_000 });
  await tabTo(more, "Shift+Tab");
  await page.keyboard.press("Enter");
  await expect(page.getByRole("option")).toHaveCount(200);
  await page.keyboard.press("ArrowUp");
  await expect(page.getByRole("option", { selected: true })).toHaveText(/^Task 200/);
  await expect(page.getByRole("option", { selected: true })).toBeInViewport();
  await page.keyboard.type("157");
  await page.keyboard.press("Enter");
  await expect(app.cards).toHaveText([/Task 157/]);
});

test.describe(() => {
  test.use({ env: { AGENT_COMMAND: scriptedAgent() } });

  test("a day's work needs no mouse", async ({ app, page, server }) => {
    const { keyboard } = page;
    const press = async (target: Locator, key?: string) => {
      await tabTo(target, key);
      await expect(target).toBeEnabled();
      await keyboard.press("Enter");
    };
    await server.add({ name: "Lint", command: "true" });
    await app.open();
    await pick(page, "settings: q");
    await press(button(page, "New action"));
    await expect(app.field("Name")).toBeFocused();
    await keyboard.type("Tests");
    await keyboard.press("Tab");
    await keyboard.type("[ -e fail ] && exit 1; sleep 300");
    await press(button(page, "Save"));
    await expect(app.rows).toHaveCount(2);

    await pick(page, "new session");
    await expect(app.composer).toBeFocused();
    await tabTo(app.chip("Lint"), "Shift+Tab");
    await keyboard.press("ArrowRight");
    await keyboard.press("Space");
    await press(button(app.cards, "Stop"));
    await expectStatus(app.cards, "cancelled");
    server.write("fail");
    await expect(button(app.cards, "Run again")).toBeEnabled();
    await keyboard.press("Enter");
    await press(button(app.cards.nth(1), "Fix this"));
    await expect(app.entries("assistant")).toContainText("fix it");

    const search = button(app.cards.nth(1), /^Search the log/);
    await press(search);
    await expect(app.cards.getByRole("searchbox")).toBeFocused();
    await keyboard.press("Escape");
    await expect(search).toBeFocused();

    await app.composer.focus();
    await keyboard.type("ask\n");
    await press(button(page, "Allow"), "Shift+Tab");
    await expect(app.entries("assistant").last()).toHaveText("You chose allow.");
  });
});
