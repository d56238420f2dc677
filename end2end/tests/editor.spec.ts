import { readFileSync, renameSync } from "node:fs";
import { join } from "node:path";

import { button, expectStatus, lines } from "../support/app.ts";
import { expect, refused, requestLost, socketLost, test } from "../support/fixtures.ts";
import type { Server } from "../support/server.ts";
import { actions, runs } from "../support/stored.ts";

const SETTINGS = "/settings/quick-actions";
const file = (server: Server) => join(server.data, "quick-actions.json");

test("each error shows beside its field, which takes the focus", async ({ app, page, server }) => {
  await app.open(SETTINGS);
  await app.edit();
  const expectError = async (name: string, message: RegExp) => {
    await button(page, "Save").click();
    await expect(app.field(name)).toHaveAttribute("aria-invalid", "true");
    await expect(app.field(name)).toHaveAccessibleDescription(message);
    await expect(app.field(name)).toBeFocused();
  };
  await expectError("Name", /name/);
  await app.field("Name").fill("Build");
  await expectError("Command", /needs a command/);
  await app.field("Command").fill("x".repeat(8193));
  await expectError("Command", /8,192/);
  await app.field("Command").fill("make");
  await app.field("Timeout").fill("soon");
  await page.getByText("More options").click();
  await expectError("Timeout", /number/);
  expect(await actions(server)).toEqual([]);
});

test("a timeout that is too long is lowered, and the editor says so", async ({ app, server }) => {
  await server.add({ name: "Build", command: "make" });
  await app.open(SETTINGS);
  await app.edit("Build");
  await app.field("Timeout").fill("900000");
  await expect(app.field("Timeout")).toHaveAccessibleDescription(/lowered to 300,000/);
  await app.save();
  await expect(app.toast).toContainText("lowered to 300,000");
  expect(await actions(server)).toMatchObject([{ timeoutMs: 300_000 }]);
});

test("a command can become a prompt", async ({ app, page, server }) => {
  const id = await server.add({ name: "Build", command: "make", timeoutMs: 5000, terminal: true });
  await app.open(SETTINGS);
  await app.edit("Build");
  await button(page, "Prompt").click();
  await app.field("Prompt text").fill("Build it");
  await page.getByRole("combobox", { name: "On click" }).selectOption("insert");
  await app.save();
  expect(await actions(server)).toEqual([
    { id, name: "Build", enabled: true, text: "Build it", mode: "insert" },
  ]);
});

test("a disabled action stays listed, and loses its chip in every tab", async ({
  app,
  page,
  server,
}) => {
  await server.add({ name: "Build", command: "make" });
  const chat = await app.newTab();
  await app.open(SETTINGS);
  await page.getByRole("switch", { name: "Enable Build" }).uncheck();
  await expect(chat.chips).toHaveCount(0);
  await expect(app.rows).toHaveText([/Build.*Disabled/]);
  await page.getByRole("switch", { name: "Enable Build" }).check();
  await expect(chat.chips).toHaveText(["Build"]);
});

test("undoing a delete restores the action, in its place and with its id", async ({
  app,
  page,
  server,
}) => {
  for (const name of ["One", "Two", "Three"])
    await server.add({ name, command: "true", timeoutMs: 1234 });
  const before = await actions(server);
  await app.open(SETTINGS);
  await button(page, "Delete Two").click();
  await expect(app.rows).toHaveText([/One/, /Three/]);
  await button(app.toast, "Undo").click();
  await expect(app.rows).toHaveText([/One/, /Two/, /Three/]);
  expect(await actions(server)).toEqual(before);
});

for (const [choice, commands] of Object.entries({
  "Replace it with mine": ["later"],
  "Save mine as a new action": ["earlier", "later"],
})) {
  test(`of two tabs on one action, the later save is told: ${choice}`, async ({
    app,
    page,
    server,
    allowErrors,
  }) => {
    await server.add({ name: "Build", command: "make" });
    const other = await app.newTab(SETTINGS);
    await app.open(SETTINGS);
    await app.edit("Build");
    await app.field("Command").fill("later");
    await other.edit("Build");
    await other.field("Command").fill("earlier");
    await other.save();

    allowErrors(refused(409));
    await button(page, "Save").click();
    await expect(page.getByText("changed elsewhere")).toBeVisible();
    await expect(app.field("Command")).toHaveValue("later");
    expect(await actions(server)).toMatchObject([{ command: "earlier" }]);
    await button(page, choice).click();
    await expect
      .poll(() => actions(server))
      .toMatchObject(commands.map((command) => ({ command })));
  });
}

test("a save that fails keeps what was typed, and can be tried again", async ({
  app,
  page,
  server,
  allowErrors,
}) => {
  await app.open(SETTINGS);
  await app.edit();
  await app.field("Name").fill("Build");
  await app.field("Command").fill("make all");
  allowErrors(socketLost, requestLost);
  await server.stop();
  await button(page, "Save").click();
  await expect(page.getByRole("alert").filter({ hasText: /server/ })).toBeVisible();

  await server.start();
  await expect(app.offline).toBeHidden();
  await app.save();
  await expect(app.rows).toHaveText([/Build.*make all/]);
});

test("hand edits show within two seconds, with the file's problems", async ({
  app,
  page,
  server,
}) => {
  const chat = await app.newTab();
  await app.open(SETTINGS);
  server.write(
    file(server),
    `[
    {"id": "build", "name": "Build", "command": "make", "colour": "red"},
    {"id": "typo", "name": "Typo", "command": "make", "timeoutMs": "60s"}
  ]`,
  );
  await expect(chat.chips).toHaveText(["Build"], { timeout: 2000 });
  await expect(app.rows).toHaveText([/Build/]);
  await expect(page.getByRole("listitem").filter({ hasText: /line 3.*timeoutMs/i })).toBeVisible();
  await expect(page.getByRole("listitem").filter({ hasText: "colour" })).toBeVisible();
});

test("a broken file gets a banner and is left alone, and its last good chips work", async ({
  app,
  page,
  server,
  allowErrors,
}) => {
  await server.add({ name: "Build", command: "true" });
  const good = readFileSync(file(server), "utf8");
  const broken = '[\n  {"id": "a" "name"';
  await app.open();
  // In one step: a file that is emptied first is a good one, with no actions, for that moment.
  server.write(`${file(server)}.new`, broken);
  renameSync(`${file(server)}.new`, file(server));
  const banner = page.getByRole("alert").filter({ hasText: "cannot be read" });
  await expect(banner).toContainText(/line 2, column \d+/i);
  await app.run("Build");

  await app.follow("Settings");
  await app.edit();
  await app.field("Name").fill("Lint");
  await app.field("Command").fill("make lint");
  allowErrors(refused(409));
  await button(page, "Save").click();
  await expect(
    page.locator("form").getByRole("alert").filter({ hasText: "quick-actions.json" }),
  ).toBeVisible();
  expect(readFileSync(file(server), "utf8")).toBe(broken);

  server.write(file(server), good);
  await expect(banner).toHaveCount(0);
  await app.save();
  await expect(app.rows).toHaveText([/Build/, /Lint.*make lint/]);
});

test("Try it runs a command without saving it, and the run ends with the editor", async ({
  app,
  page,
  server,
}) => {
  await app.open(SETTINGS);
  await button(page, "New action").click();
  await app.field("Command").fill("pwd");
  await button(page, "Try it").click();
  await expectStatus(app.cards, "succeeded");
  await expect(lines(app.cards)).toHaveText([server.project]);

  await app.field("Command").fill("echo waiting; sleep 300");
  await button(page, "Try it").click();
  await expect(lines(app.cards)).toHaveText(["waiting"]);
  await button(page, "Cancel").click();
  await expect
    .poll(() => runs(server))
    .toMatchObject([{ status: "cancelled" }, { status: "succeeded" }]);
  expect(await actions(server)).toEqual([]);
});

test("an export can be imported, with a preview, and overwrites only when told to", async ({
  app,
  page,
  server,
}) => {
  const changed = await server.add({ name: "Build", command: "make" });
  const removed = await server.add({ name: "Review", text: "Review it" });
  await server.add({ name: "Lint", command: "make lint" });
  await app.open(SETTINGS);
  const { text } = await app.download(button(page, "Export"));
  await server.api("PUT", `/quick-actions/${changed}`, { command: "make mine" });
  await server.api("DELETE", `/quick-actions/${removed}`);

  const choose = async (content: string) => {
    const [chooser] = await Promise.all([
      page.waitForEvent("filechooser"),
      button(page, "Import").click(),
    ]);
    await chooser.setFiles({
      name: "toolbox.json",
      mimeType: "application/json",
      buffer: Buffer.from(content),
    });
  };
  await choose(text);
  await expect(app.dialog.getByRole("listitem")).toHaveText([
    /yours is kept/,
    /New/,
    /Already here/,
  ]);
  expect(await actions(server)).toHaveLength(2);
  await button(app.dialog, "Import").click();
  await expect(app.rows).toHaveText([/make mine/, /Lint/, /Review/]);

  await expect(app.dialog).toBeHidden();
  await choose(text);
  await app.dialog.getByRole("checkbox", { name: /^Replace 1 action/ }).check();
  await button(app.dialog, "Import").click();
  await expect(app.rows).toHaveText([/Build\s*make$/, /Lint/, /Review/]);
});

test("the editor has a control for every field of an action", async ({ app, page }) => {
  await app.open();
  const reply = await page.request.get(new URL("/api/docs/json", page.url()).href);
  const { components } = (await reply.json()) as {
    components: { schemas: { ActionBody: { properties: object } } };
  };
  await app.follow("Settings");
  await app.edit();
  // The list has the switch for this one.
  const shown = new Set(["enabled"]);
  for (const [kind, own] of Object.entries({ Command: "command", Prompt: "text" })) {
    await button(page, kind).click();
    await expect(page.locator(`[data-field=${own}]`)).toBeVisible();
    for (const control of await page.locator("[data-field]").all())
      shown.add((await control.getAttribute("data-field"))!);
  }
  expect([...shown].sort()).toEqual(Object.keys(components.schemas.ActionBody.properties).sort());
});
