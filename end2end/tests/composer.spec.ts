import { button, expectStatus } from "../support/app.ts";
import { expect, requestLost, test, until } from "../support/fixtures.ts";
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
  await browser.send("Input.imeSetComposition", {
    text: "にほん",
    selectionStart: 3,
    selectionEnd: 3,
  });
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

test("a message that cannot be sent comes back to the composer", async ({
  app,
  page,
  allowErrors,
}) => {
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

test("typing goes on at the caret after any dialog", async ({ app, page, server }) => {
  await server.add({
    name: "Deploy",
    command: "true",
    shortcut: "Alt+G",
    inputs: [{ name: "to" }],
  });
  await app.open();
  await app.composer.pressSequentially("ab.");
  await page.keyboard.press("ArrowLeft");
  const ways = [
    ["Control+K", () => page.keyboard.press("Escape")],
    ["Control+K", () => page.keyboard.press("Control+K")],
    ["Control+K", () => page.mouse.click(2, 2)],
    ["Alt+G", () => button(app.dialog, "Cancel").click()],
    ["Alt+G", () => page.keyboard.press("Enter")],
  ] as const;
  for (const [place, [keys, close]] of ways.entries()) {
    await page.keyboard.press(keys);
    await expect(app.dialog.locator("input")).toBeFocused();
    await page.keyboard.type("x");
    await close();
    await expect(app.dialog).toBeHidden();
    await page.keyboard.type(String(place));
  }
  await expect(app.composer).toHaveValue("ab01234.");
});

test("no tab overwrites another's draft, and a closed tab's draft is not lost", async ({
  app,
  server,
}) => {
  await server.add({ name: "Insert", text: "From B", mode: "insert" });
  await app.open();
  const other = await app.newTab();
  await app.composer.fill("From A");
  await other.chip("Insert").click();
  await app.reload();
  await other.reload();
  await expect(app.composer).toHaveValue("From A");
  await expect(other.composer).toHaveValue("From B");

  await app.composer.press("Enter");
  await app.reload();
  await expect(app.composer).toHaveValue("");
  await other.page.close();
  const next = await app.newTab();
  await expect(next.composer).toHaveValue("From B");
  await next.composer.press("Enter");
  await expect(app.prompts).toHaveText(["From A", "From B"]);
  await expect((await app.newTab()).composer).toHaveValue("");
});

test("a tab that shows another's draft follows it, and cannot take it away", async ({
  app,
  context,
}) => {
  const openTab = async () => {
    const tab = await context.newPage();
    await tab.goto(app.page.url());
    return tab.getByRole("textbox", { name: "Message" });
  };
  await app.open();
  await app.composer.fill("sent here");
  const second = await openTab();
  await expect(second).toHaveValue("sent here");
  await app.composer.press("Enter");
  await expect(second).toHaveValue("");

  await app.composer.fill("kept here");
  await expect(await openTab()).toHaveValue("kept here");
  const third = await openTab();
  await third.fill("");
  await expect
    .poll(() => app.page.evaluate(() => Object.values(localStorage) as string[]))
    .toContain("kept here");
});

test("a follow-up waits for the end of a slash command", async ({ app, page, server }) => {
  const onFailure = await server.add({ name: "Ask", text: "Why?", mode: "insert" });
  const tests = await server.add({ name: "Tests", command: "exit 1", onFailure });
  await server.add({ name: "Build", command: "true" });
  await app.open();
  await app.composer.fill("/bu");
  await server.api("POST", `/quick-actions/${tests}/run`, { sessionId: app.sessionId });
  await expect(app.cards).toHaveCount(1);
  await page.keyboard.type("ild\n");
  await expect(app.cards).toHaveCount(2);
  await expect(app.composer).toHaveValue("Why?");
});

test("a draft that version 0.1 stored is there", async ({ app, page }) => {
  await app.open();
  await page.evaluate((id) => localStorage.setItem(`draft:${id}`, "From before"), app.sessionId);
  await app.reload();
  await expect(app.composer).toHaveValue("From before");
});

test("a follow-up that arrives while typing takes neither the caret nor the focus", async ({
  app,
  page,
  server,
}) => {
  const onFailure = await server.add({ name: "Repair", text: "Repair it", mode: "insert" });
  await server.add({ name: "Tests", command: `${until("go")}; rm go; exit 1`, onFailure });
  await app.open();
  await app.run("Tests", "running");
  await app.composer.pressSequentially("my dr");
  server.write("go");
  await expect(app.composer).toHaveValue("my dr\n\nRepair it");
  await page.keyboard.type("aft");
  await expect(app.composer).toHaveValue("my draft\n\nRepair it");

  await app.composer.fill("");
  await app.run("Tests", "running");
  const search = page.getByRole("searchbox", { name: "Search sessions" });
  await search.focus();
  server.write("go");
  await expect(app.composer).toHaveValue("Repair it");
  await expect(search).toBeFocused();
});

test("typing after a follow-up has landed in an empty composer does not join its last word", async ({
  app,
  page,
  server,
}) => {
  const onFailure = await server.add({ name: "Repair", text: "Repair it", mode: "insert" });
  await server.add({ name: "Tests", command: `${until("go")}; rm go; exit 1`, onFailure });
  await app.open();
  for (const [typed, draft] of [
    ["hello", "Repair it\n\nhello"],
    [" now", "Repair it now"],
  ] as const) {
    await app.run("Tests", "running");
    await app.composer.fill("");
    server.write("go");
    await expect(app.composer).toHaveValue("Repair it");
    await page.keyboard.type(typed);
    await expect(app.composer).toHaveValue(draft);
  }
});

test("typing is set apart from a follow-up also after a second one, and a reload", async ({
  app,
  page,
  server,
}) => {
  const onFailure = await server.add({ name: "Repair", text: "Repair it", mode: "insert" });
  const tests = await server.add({
    name: "Tests",
    command: `${until("go")}; rm go; exit 1`,
    onFailure,
  });
  await app.open();
  const fail = async () => {
    await server.api("POST", `/quick-actions/${tests}/run`, {
      sessionId: app.sessionId,
      wait: false,
    });
    await expectStatus(app.cards.last(), "running");
    server.write("go");
  };
  await fail();
  await expect(app.composer).toHaveValue("Repair it");
  await app.reload();
  await expect(app.composer).toBeFocused();
  await fail();
  await expect(app.composer).toHaveValue("Repair it\n\nRepair it");
  await page.keyboard.type("hello");
  await expect(app.composer).toHaveValue("Repair it\n\nhello\n\nRepair it");
});

test("typing is set apart from a follow-up that came after a draft, also after a visit to another session", async ({
  app,
  page,
  server,
}) => {
  const onFailure = await server.add({ name: "Repair", text: "Repair it", mode: "insert" });
  await server.add({ name: "Tests", command: `${until("go")}; exit 1`, onFailure });
  await app.open();
  await app.composer.fill("draft");
  await app.run("Tests", "running");
  server.write("go");
  await expect(app.composer).toHaveValue("draft\n\nRepair it");
  await app.newSession();
  await app.composer.pressSequentially("other");
  await page.goBack();
  await expect(app.composer).toHaveValue("draft\n\nRepair it");
  await app.composer.focus();
  await page.keyboard.type("hello");
  await expect(app.composer).toHaveValue("draft\n\nRepair it\n\nhello");
});
