import { existsSync } from "node:fs";
import { join } from "node:path";

import { button, lines } from "../support/app.ts";
import { expect, refused, test } from "../support/fixtures.ts";

test("the folder picker adds a project, whose chips run in it", async ({
  app,
  page,
  server,
  allowErrors,
}) => {
  const folder = join(server.home, "code/mon été");
  server.write(join(folder, "file"));
  await server.add({ name: "Where", command: "pwd" });
  await app.open();
  await button(page, "Add project").click();
  await expect(app.field("Folder")).toHaveValue(server.home);

  allowErrors(refused(400), refused(409));
  for (const [path, cause] of [
    [join(folder, "file"), /not a folder/],
    [server.project, /already/],
  ] as const) {
    await app.field("Folder").fill(path);
    await button(app.dialog, "Add project").click();
    await expect(app.field("Folder")).toHaveAccessibleDescription(cause);
  }
  await app.field("Folder").fill(join(server.home, "co"));
  for (const step of ["code", "Parent folder", "code", "mon été"]) {
    const before = await app.field("Folder").inputValue();
    await button(app.dialog, step).click();
    await expect(app.field("Folder")).not.toHaveValue(before);
  }
  await button(app.dialog, "Add project").click();
  await expect(page.getByRole("main")).toContainText(folder);
  await expect(lines(await app.run("Where"))).toHaveText([folder]);
});

test("removing the last project keeps its files, and asks for another", async ({
  app,
  page,
  server,
}) => {
  server.write("kept");
  await app.open();
  await app.sidebar.getByText("project", { exact: true }).hover();
  await button(page, "Remove project project").click();
  await button(app.dialog, "Remove project").click();
  await expect(page.getByRole("heading", { name: "Add a project to begin" })).toBeVisible();
  expect(existsSync(join(server.project, "kept"))).toBe(true);
});

test("sessions name themselves, and can be renamed and searched", async ({ app, page }) => {
  const sessions = app.sidebar.getByRole("listitem");
  await app.open();
  await app.send("Fix the parser");
  await expect(page).toHaveTitle(/^Fix the parser/);
  await app.newSession();
  await button(page, "Rename session").click();
  await app.field("Session name").fill("Release notes");
  await page.keyboard.press("Enter");
  await expect(page.getByRole("heading", { level: 1 })).toHaveText("Release notes");
  await app.send("This does not rename it");
  await expect(app.prompts).toHaveCount(1);
  await expect(sessions).toHaveText(["Release notes", "Fix the parser"]);

  await page.getByRole("searchbox", { name: "Search sessions" }).fill("PARS");
  await expect(sessions).toHaveText(["Fix the parser"]);
  await page.getByRole("searchbox", { name: "Search sessions" }).fill("%");
  await expect(sessions).toHaveCount(0);
});

test("a deleted session leaves every tab, and the latest one opens", async ({ app, page }) => {
  await app.open();
  await app.send("Kept");
  await app.newSession();
  await app.send("Doomed");
  const other = await app.newTab(`/sessions/${app.sessionId}`);
  await button(page, "Delete session").click();
  await button(app.dialog, "Delete session").click();
  await expect(app.prompts).toHaveText(["Kept"]);
  await expect(app.sidebar.getByRole("listitem")).toHaveText(["Kept"]);

  await expect(other.page.getByRole("heading", { name: "There is no such session" })).toBeVisible();
  await other.follow("Open the latest session");
  await expect(other.prompts).toHaveText(["Kept"]);
});

test("a session is exported as Markdown", async ({ app, page, server }) => {
  await server.add({ name: "Build", command: "echo built $((6 * 7))" });
  await app.open();
  await app.send("Ship it");
  await app.run("Build");
  const { name, text } = await app.download(page.getByRole("link", { name: "Export as Markdown" }));
  expect(name).toBe("Ship-it.md");
  expect(text).toMatch(/^# Ship it.*Ship it.*Build.*```.*built 42/s);
});

test("the chosen theme is there from the first paint", async ({ app, page }) => {
  const paper = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
  await app.open();
  const light = await paper();
  await button(page, "Switch theme").click();
  await expect.poll(paper).not.toBe(light);
  const dark = await paper();
  const hydrate = await app.openUnhydrated();
  expect(await paper()).toBe(dark);
  await hydrate();
});

test("a rename that is finished after Back leaves the open session alone", async ({
  app,
  page,
}) => {
  await app.open();
  await app.newSession();
  await button(page, "Rename session").click();
  await page.goBack();
  await app.dialog.getByRole("textbox").fill("The second");
  await page.keyboard.press("Enter");
  await expect(app.sidebar).toContainText("The second");
  await expect(app.dialog).toBeHidden();
  await expect(app.composer).toBeVisible();
  await expect(page.getByRole("heading", { level: 1 })).toHaveText("New session");
});
