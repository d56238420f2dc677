// Answering a command on its card.

import { type App, button, expectStatus, lines } from "../support/app.ts";
import { expect, requestLost, test, until } from "../support/fixtures.ts";

const keys = (app: App) => app.field("Input for the command");

test("the card takes the keys, never shows a password, and gives the focus back", async ({
  app,
  page,
  server,
}) => {
  const command = `read -p 'Name? ' name; read -sp 'Password: ' word; echo; echo "$name \${#word}"`;
  await server.add({ name: "Ask", command, interactive: true });
  await app.open();
  await page.route("**/rpc/send_keys", async (route) => {
    await new Promise((resolve) => setTimeout(resolve, 50));
    await route.continue();
  });
  const card = await app.run("Ask", "running");
  await expect(keys(app)).toBeFocused();
  await page.keyboard.type("Zoëx");
  await page.keyboard.press("Backspace");
  await page.keyboard.press("Enter");
  await expect(card).toContainText("Name? Zoë\nPassword:");
  await page.keyboard.type("hunter2");
  await expect(keys(app)).toHaveValue("");
  await page.keyboard.press("Enter");
  await expect(lines(card)).toHaveText(["Name? Zoë", "Password: ", "Zoë 7"]);
  await expect(app.composer).toBeFocused();
  await expect(keys(app)).toHaveCount(0);
});

test("Escape leaves it, Ctrl+C interrupts it, and another tab's card takes no focus", async ({
  app,
  page,
  server,
}) => {
  await server.add({ name: "Wait", command: "read", interactive: true });
  await app.open();
  const other = await app.newTab();
  await page.bringToFront();
  const card = await app.run("Wait", "running");
  await expect(keys(app)).toBeFocused();
  await expect(other.composer).toBeFocused();
  await page.keyboard.press("Escape");
  await expect(app.composer).toBeFocused();
  await keys(app).press("Control+c");
  await expect(card).toContainText("exit 130");
});

test("the rest of a password does not land in the composer", async ({ app, page, server }) => {
  await server.add({ name: "Ask", command: `stty -echo; ${until("go")}`, interactive: true });
  await app.open();
  const card = await app.run("Ask", "running");
  await expect(keys(app)).toBeFocused();
  await page.keyboard.type("hun");
  server.write("go");
  await expectStatus(card, "succeeded");
  await page.waitForTimeout(100);
  await page.keyboard.type("ter2\n");
  await expect(app.composer).toHaveValue("");
  await expect(app.prompts).toHaveCount(0);
});

test("a password prompt gets the keys beside a draft and after a reload, and the composer asks", async ({
  app,
  page,
  server,
}) => {
  await server.add({ name: "Ask", command: "read -sp 'Password: ' word", interactive: true });
  await app.open();
  await app.composer.fill("my draft");
  await page.waitForTimeout(1100);
  await app.run("Ask", "running");
  await expect(keys(app)).toBeFocused();
  await app.reload();
  await expect(keys(app)).toBeFocused();
  await app.send("hunter2");
  await expect(app.dialog).toContainText("waiting for a password");
  await page.keyboard.press("Enter");
  await expect(app.dialog).toBeHidden();
  await expect(app.prompts).toHaveCount(0);
});

test("a command that asks nothing leaves the focus alone, and a held Enter answers nothing", async ({
  app,
  page,
  server,
}) => {
  await app.open();
  await app.composer.focus();
  await page.keyboard.type(`!${until("go")}; read -p 'Delete? ' a; echo "[$a]"`);
  await page.keyboard.down("Enter");
  await expect(keys(app)).toBeVisible();
  await page.waitForTimeout(500);
  await expect(app.composer).toBeFocused();
  server.write("go");
  await expect(keys(app)).toBeFocused();
  await page.keyboard.down("Enter");
  await page.keyboard.up("Enter");
  await page.keyboard.type("n\n");
  await expect(lines(app.cards).last()).toHaveText("[n]");
});

test("a question does not take the focus from a message that is half written", async ({
  app,
  page,
  server,
}) => {
  await server.add({
    name: "Ask",
    command: `${until("go")}; read -n1 -p 'Delete? '`,
    interactive: true,
  });
  await app.open();
  await app.run("Ask", "running");
  await app.composer.pressSequentially("can ");
  await page.waitForTimeout(1100);
  server.write("go");
  await expect(keys(app)).toHaveAttribute("placeholder", "Type your answer here");
  await page.waitForTimeout(100);
  await page.keyboard.type("you");
  await expect(app.composer).toHaveValue("can you");
});

test("after keys are lost, none is sent until the person goes on", async ({
  app,
  page,
  server,
  allowErrors,
}) => {
  allowErrors(requestLost);
  await server.add({ name: "Ask", command: `read folder; echo "[$folder]"`, interactive: true });
  await app.open();
  const card = await app.run("Ask", "running");
  await page.route("**/rpc/send_keys", (route) => route.abort(), { times: 1 });
  await keys(app).press("a");
  await expect(card).toContainText("may not have arrived");
  await page.keyboard.type("b\n");
  await button(card, "Go on").click();
  await keys(app).pressSequentially("ab\n");
  await expect(lines(card).last()).toHaveText("[ab]");
});

test.describe("on a phone", () => {
  test.use({ viewport: { width: 390, height: 780 }, hasTouch: true, isMobile: true });

  test("Run with input gives a plain chip a terminal, and buttons give it the keys", async ({
    app,
    server,
  }) => {
    await server.add({ name: "Menu", command: `read -rs key && echo "got \${key#?}"` });
    await app.open();
    const first = await app.run("Menu", "failed");
    await button(first, "Run with input").tap();
    const card = app.cards.nth(1);
    await button(card, "Down").tap();
    await button(card, "Enter").tap();
    await expect(lines(card)).toHaveText(["got [B"]);
  });
});
