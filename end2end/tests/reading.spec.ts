// How the agent's work reads, and what the composer takes beside text.

import { execFileSync } from "node:child_process";

import type { Route } from "@playwright/test";

import { attach, scriptedAgent, starts, turns } from "../support/agent.ts";
import { button } from "../support/app.ts";
import { expect, refused, test } from "../support/fixtures.ts";

test.beforeEach(({ server }) => attach(server, scriptedAgent()));

test("reads and searches fold into one line, with paths in the project", async ({ app }) => {
  await app.open();
  await app.ask("look");
  // As it arrives, and then as the server renders it.
  for (let times = 0; times < 2; times++) {
    const rows = app.entries("toolCall").locator("summary");
    await expect(rows.first()).toBeHidden();
    await app.transcript.getByText("Read 2 files, searched 1 time").click();
    await expect(rows).toHaveText(["Read a.rs", "Search for todo", "Read b.rs"], {
      useInnerText: true,
    });
    await app.reload();
  }
});

test("many reads count as one row of a page", async ({ app }) => {
  await app.open();
  await app.ask("look 25");
  await app.reload();
  await expect(app.transcript).toContainText(/look 25.*Read 50 files, searched 25 times/);
});

test("a reply has colours, links and task lists", async ({ app }) => {
  await app.open();
  const reply = await app.ask(
    "say At http://localhost:4100/a.\n\n- [x] one\n- [ ] two\n\n```ts\nconst a = '<b>';\n```",
  );
  await expect(reply.getByRole("link")).toHaveAttribute("href", "http://localhost:4100/a");
  await expect(reply.getByRole("checkbox", { checked: true })).toHaveCount(1);
  await expect(reply.locator("pre .ink-green")).toHaveText("'<b>'");
  await button(reply, "Copy").click();
  expect(await app.clipboard()).toBe("const a = '<b>';\n");
});

test("a question is answered with its form, which keeps what is typed while a card runs", async ({
  app,
  server,
  page,
}) => {
  await server.add({ name: "Tests", command: "seq 5" });
  await app.open();
  await app.send("form");
  const question = page.getByRole("group", { name: "Question" });
  await question.getByRole("checkbox", { name: "<L>" }).check();
  await button(question, "Answer").click();
  await expect(question.getByRole("radio", { name: "Red" })).toBeFocused();
  await question.getByRole("radio", { name: "Blue" }).check();
  await app.run("Tests");
  await app.reload();
  await question.getByRole("checkbox", { name: "<L>" }).press("Enter");
  await expect(question.getByRole("spinbutton")).toBeFocused();
  await question.getByRole("spinbutton", { name: "Count" }).press("Enter");
  await expect(app.entries("assistant")).toContainText(
    '{"colour":"blue","sizes":["<L>"],"count":2}',
  );
  await expect(question.locator("summary")).toContainText("How should it look? → Blue; <L>; 2");
});

test("@ completes a file at the caret, and an address or pasted text does not", async ({
  app,
  server,
  page,
}) => {
  for (const file of ["src/main.rs", "my notes.md", "target/main.o"]) server.write(file);
  server.write(".gitignore", "target");
  execFileSync("git", ["init", "-q", server.project]);
  await app.open();
  await app.composer.pressSequentially("say é😀  now");
  for (let left = 0; left < " now".length; left++) await page.keyboard.press("ArrowLeft");
  await page.keyboard.type("@main");
  await expect(page.getByRole("option")).toHaveText(["main.rssrc"]);
  await page.keyboard.press("Enter");
  await expect(app.composer).toHaveValue(/@src\/main.rs/);
  await page.keyboard.type("@note");
  await expect(page.getByRole("option")).toHaveText(["my notes.md"]);
  await page.keyboard.press("Tab");
  await expect(app.composer).toHaveValue(/my notes.md/);
  await page.keyboard.type("me@main");
  await page.keyboard.press("Enter");
  await expect
    .poll(() => turns(server))
    .toEqual([['say é😀 @src/main.rs @"my notes.md" me@main now']]);

  await page.keyboard.type("@ma");
  await expect(page.getByRole("listbox")).toBeVisible();
  await page.keyboard.press("Home");
  await expect(page.getByRole("listbox")).toBeHidden();
});

test("on a slow link, Tab takes the file for all that has been typed", async ({
  app,
  server,
  page,
}) => {
  for (const file of ["a", "src/composer.rs"]) server.write(file);
  await app.open();
  await app.composer.pressSequentially("@");
  await expect(page.getByRole("option")).toHaveCount(2);
  await page.route(/complete_file/, (route) => void setTimeout(() => void route.continue(), 400));
  await page.keyboard.type("compo");
  await page.keyboard.press("Tab");
  await page.keyboard.type("and");
  await expect(app.composer).toHaveValue("@src/composer.rs and");
  await page.keyboard.type(" so");
  await expect(app.composer).toHaveValue("@src/composer.rs and so");

  await app.composer.fill("");
  await page.keyboard.type("@");
  await expect(page.getByRole("option")).toHaveCount(2);
  await page.keyboard.type("compo");
  await page.keyboard.press("Tab");
  await page.keyboard.type("@");
  await expect(app.composer).toHaveValue("@src/composer.rs @");
  await expect(page.getByRole("option")).toHaveCount(2);
});

test("a pasted image is shown, outlasts a reload, and holds the message until it is stored", async ({
  app,
  page,
  allowErrors,
}) => {
  await app.open();
  const large = await page.evaluate(() =>
    Object.assign(document.createElement("canvas"), { width: 4000, height: 100 }).toDataURL(),
  );
  let release = () => {};
  const released = new Promise<void>((resolve) => (release = resolve));
  await page.route(/images$/, (route) => released.then(() => route.continue()));
  await app.composer.fill("say See");
  await app.pasteImage(large.split(",")[1]);
  await app.composer.press("Enter");
  await page.keyboard.type("th");
  release();
  await expect(app.composer).toHaveValue("say See [image 1] th");
  await page.keyboard.type("is");
  await expect(app.composer).toHaveValue("say See [image 1] this");
  await app.reload();
  await expect(page.locator(".composer img")).toHaveJSProperty("naturalWidth", 2000);
  await app.composer.press("Enter");
  await expect(app.prompts.getByRole("img", { name: "Image 1" })).toBeVisible();
  await expect(page.locator(".composer img")).toHaveCount(0);

  allowErrors(refused(400));
  await app.pasteImage(btoa("<svg/>"), "image/svg+xml");
  await expect(page.locator(".composer")).toContainText(
    "That is not a PNG, JPEG, GIF or WebP image.",
  );
});

test("typing a message starts the agent, typing a command does not, and Restart starts it anew", async ({
  app,
  server,
  page,
}) => {
  await app.open();
  await app.ask("Hello");
  await app.newSession();
  await app.composer.pressSequentially("!sleep 1\n");
  await expect(app.cards).toHaveAttribute("data-status", "succeeded");
  expect(starts(server)).toHaveLength(1);
  await app.composer.pressSequentially("H");
  await expect.poll(() => starts(server)).toHaveLength(2);
  await button(page, "Restart agent").click();
  await expect.poll(() => starts(server)).toHaveLength(3);
});

test("an image that is stored while another page is open is in the draft afterwards", async ({
  app,
  page,
}) => {
  await app.open();
  const asked = new Promise<Route>((resolve) => void page.route(/images$/, resolve));
  await app.pasteImage(btoa("GIF89a"), "image/gif");
  await app.follow("History");
  await Promise.all([page.waitForResponse(/images$/), (await asked).continue()]);
  await page.goBack();
  await expect(app.composer).toHaveValue("[image 1] ");
});
