import { expectStatus } from "../support/app.ts";
import { expect, requestLost, test } from "../support/fixtures.ts";
import { prompts } from "../support/stored.ts";

test("a send chip posts its text unchanged, leaves the draft alone, and no reply is faked", async ({
  app,
  page,
  server,
}) => {
  const text = "{{range .}}{{.ID}}{{end}} ${HOME} $1\n  indented ";
  await server.add({ name: "Template", text });
  await app.open();
  await app.composer.fill("my draft");
  await app.chip("Template").click();

  await expect(app.prompts).toHaveCount(1);
  expect(await app.prompts.textContent()).toBe(text);
  expect(await prompts(server, app.sessionId)).toEqual([text]);
  await expect(app.composer).toHaveValue("my draft");
  await expect(page.getByText("No agent is attached")).toBeVisible();
  await expect(app.entries("assistant")).toHaveCount(0);
});

test("an insert chip writes at the caret, takes the focus, and can be undone", async ({
  app,
  page,
  server,
}) => {
  await server.add({ name: "Insert", text: "X", mode: "insert" });
  await app.open();
  await app.composer.pressSequentially("ab");
  await app.composer.press("ArrowLeft");
  await app.chip("Insert").click();

  await expect(app.composer).toHaveValue("aXb");
  await expect(app.composer).toBeFocused();
  await page.keyboard.press("ControlOrMeta+Z");
  await expect(app.composer).toHaveValue("ab");
  expect(await prompts(server, app.sessionId)).toEqual([]);
});

test("undoing an insert keeps what was typed just before it", async ({ app, page, server }) => {
  await server.add({ name: "Insert", text: "one\ntwo", mode: "insert", shortcut: "Alt+I" });
  await app.open();
  await app.composer.pressSequentially("ab");
  await page.keyboard.press("Alt+I");
  await expect(app.composer).toHaveValue("abone\ntwo");
  await page.keyboard.press("ControlOrMeta+Z");
  await expect(app.composer).toHaveValue("ab");
});

test("each session keeps its draft, through a reload too", async ({ app, page }) => {
  await app.open();
  await app.send("First");
  await app.composer.fill("first draft");
  await app.reload();
  await expect(app.composer).toHaveValue("first draft");

  await app.newSession();
  await expect(app.composer).toHaveValue("");
  await app.composer.fill("second draft");
  await app.follow("First");
  await expect(app.composer).toHaveValue("first draft");
  await page.goBack();
  await expect(app.composer).toHaveValue("second draft");
});

test("Enter sends, but not with Shift or while an input method is composing", async ({
  app,
  page,
  context,
  server,
}) => {
  await app.open();
  await app.composer.pressSequentially("a");
  await page.keyboard.press("Shift+Enter");
  const browser = await context.newCDPSession(page);
  await browser.send("Input.imeSetComposition", { text: "にほん", selectionStart: 3, selectionEnd: 3 });
  await browser.send("Input.dispatchKeyEvent", {
    type: "rawKeyDown",
    key: "Enter",
    windowsVirtualKeyCode: 13,
  });
  await browser.send("Input.insertText", { text: "日本" });
  await expect(app.composer).toHaveValue("a\n日本");

  await page.keyboard.press("Enter");
  await expect.poll(() => prompts(server, app.sessionId)).toEqual(["a\n日本"]);
  await expect(app.composer).toHaveValue("");
});

test("a message that cannot be sent comes back to the composer", async ({ app, page, allowErrors }) => {
  await app.open();
  allowErrors(requestLost);
  await page.route("**/*", (route) => route.abort());
  await app.send("Do not lose me");
  await expect(app.toast).toBeVisible();
  await expect(app.composer).toHaveValue("Do not lose me");
});

test("a slash lists the enabled actions by name, and picks one", async ({ app, page, server }) => {
  await server.add({ name: "Lint", command: "echo linted" });
  await server.add({ name: "Explain", text: "Explain this: ", mode: "insert" });
  await server.add({ name: "Off", command: "true", enabled: false });
  await app.open();
  const options = page.getByRole("option");

  await app.composer.pressSequentially("/");
  await expect(options).toHaveText([/^Lint/, /^Explain/]);
  await page.keyboard.type("li");
  await expect(options).toHaveText([/^Lint/]);
  await page.keyboard.press("Enter");
  await expectStatus(app.cards, "succeeded");
  await expect(app.composer).toHaveValue("");

  await page.keyboard.type("/");
  await page.keyboard.press("ArrowDown");
  await page.keyboard.press("Enter");
  await expect(app.composer).toHaveValue("Explain this: ");

  await app.composer.fill("/li");
  await page.keyboard.press("Escape");
  await expect(options).toHaveCount(0);
  await page.keyboard.press("Enter");
  await expect(app.prompts).toHaveText(["/li"]);
});
