// What is typed in Settings, or deleted there, is never lost to something else.

import { readFileSync } from "node:fs";
import { join } from "node:path";

import { button } from "../support/app.ts";
import { expect, refused, requestLost, test } from "../support/fixtures.ts";
import { loseReplies, stall } from "../support/link.ts";
import type { Server } from "../support/server.ts";
import { actions } from "../support/stored.ts";

const SETTINGS = "/settings/quick-actions";
const file = (server: Server) => join(server.data, "quick-actions.json");

test("edits to different fields merge, and a conflict shows the fields that differ", async ({
  app,
  page,
  server,
  allowErrors,
}) => {
  const id = await server.add({ name: "Build", command: "make" });
  await app.open(SETTINGS);
  await app.edit("Build");
  await app.field("Name").fill("Compile");
  await server.api("PUT", `/quick-actions/${id}`, { confirm: true });
  await app.save();
  expect(await actions(server)).toMatchObject([{ name: "Compile", confirm: true }]);

  await app.edit("Compile");
  await app.field("Timeout").fill("1000");
  await server.api("PUT", `/quick-actions/${id}`, { timeoutMs: 2000, terminal: true });
  allowErrors(refused(409));
  await button(page, "Save").click();
  await expect(page.getByRole("row")).toHaveText([/Saved now/, /timeoutMs\s*2000\s*1000/]);
  await button(page, "Replace it with mine").click();
  await expect
    .poll(() => actions(server))
    .toMatchObject([{ timeoutMs: 1000, terminal: true, confirm: true }]);
});

test("an import shows each field that differs, and replaces no other", async ({
  app,
  page,
  server,
  allowErrors,
}) => {
  const id = await server.add({ name: "Build", command: "make", confirm: true });
  await app.open(SETTINGS);
  const buffer = Buffer.from(JSON.stringify([{ id, name: "Build", command: "make" }]));
  await page
    .getByLabel("File to import")
    .setInputFiles({ name: "a.json", mimeType: "application/json", buffer });
  await expect(app.dialog.getByRole("row")).toHaveText([/Yours/, /confirm\s*true\s*not set/]);
  await app.dialog.getByRole("checkbox").check();
  await server.api("PUT", `/quick-actions/${id}`, { terminal: true });
  allowErrors(refused(409));
  await button(app.dialog, "Import").click();
  await expect(app.dialog.getByRole("row")).toHaveText([/Yours/, /terminal/, /confirm/]);
  expect(await actions(server)).toMatchObject([{ confirm: true, terminal: true }]);
});

test("what is typed while a save is on its way stays, as an edit of what was saved", async ({
  app,
  page,
  server,
}) => {
  await app.open(SETTINGS);
  await button(page, "New action").click();
  await app.field("Name").fill("Build");
  await app.field("Command").fill("make");
  const release = await stall(page, "create_action");
  await button(page, "Save").click();
  await app.field("Command").fill("make all");
  release();
  await expect(page.getByRole("heading", { name: "Edit action" })).toBeVisible();
  await app.save();
  expect(await actions(server)).toMatchObject([{ command: "make all" }]);
});

test("a delete whose reply is lost can still be undone", async ({
  app,
  page,
  server,
  allowErrors,
}) => {
  await server.add({ name: "Build", command: "make" });
  await app.open(SETTINGS);
  allowErrors(requestLost);
  await loseReplies(page, "delete_action");
  await button(page, "Delete Build").click();
  await button(app.toast, "Undo").click();
  await expect(app.rows).toHaveText([/Build/]);
});

test("Write your own is a new action, and an edit that was left waits, through a reload too", async ({
  app,
  page,
  server,
}) => {
  await server.add({ name: "Build", command: "make" });
  await app.open(SETTINGS);
  await app.edit("Build");
  await app.field("Command").fill("make all");
  await app.sidebar.getByRole("link", { name: "Quick Actions" }).click();
  await button(app.toolbar, "Add a chip").click();
  await button(app.dialog, "Write your own").click();
  await expect(app.field("Name")).toHaveValue("");
  await app.field("Name").fill("Lint");
  await app.field("Command").fill("make lint");
  await app.reload();
  await expect(app.field("Command")).toHaveValue("make lint");
  await app.save();
  expect(await actions(server)).toMatchObject([{ command: "make" }, { command: "make lint" }]);

  await app.edit("Build");
  await expect(app.field("Command")).toHaveValue("make all");
  await button(page, "Cancel").click();
  await app.reload();
  await app.edit("Build");
  await expect(app.field("Command")).toHaveValue("make");
});

test("each delete can be undone, in any order, and after an Undo that failed", async ({
  app,
  page,
  server,
  allowErrors,
}) => {
  for (const name of ["One", "Two", "Three"]) await server.add({ name, command: "true" });
  const whole = readFileSync(file(server), "utf8");
  const undo = (name: string) => button(app.toast.filter({ hasText: `"${name}"` }), "Undo");
  await app.open(SETTINGS);
  for (const name of ["Two", "One"]) {
    await button(page, `Delete ${name}`).click();
    await expect(undo(name)).toBeVisible();
  }
  const good = readFileSync(file(server), "utf8");
  server.write(file(server), "[{");
  allowErrors(refused(409));
  await undo("Two").click();
  await expect(app.toast.filter({ hasText: "Nothing was saved" })).toBeVisible();
  server.write(file(server), good);
  await app.reload();
  await undo("Two").click();
  await expect(app.rows).toHaveText([/Two/, /Three/]);
  await undo("One").click();
  await expect(app.rows).toHaveText([/One/, /Two/, /Three/]);
  expect(readFileSync(file(server), "utf8")).toBe(whole);
});

test("with a file that was broken from the start, the page says that none loaded and exports nothing", async ({
  app,
  page,
  server,
  allowErrors,
}) => {
  allowErrors(refused(409));
  await server.stop();
  server.write(file(server), "[{");
  await server.start();
  await app.open(SETTINGS);
  await expect(page.getByRole("alert")).toContainText("no actions are loaded");
  await button(page, "Export").click();
  await expect(app.toast).toContainText("Nothing was exported");
});
