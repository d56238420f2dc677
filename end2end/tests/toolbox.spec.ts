import { existsSync } from "node:fs";
import { join } from "node:path";

import { button, expectStatus, lines } from "../support/app.ts";
import { expect, test, until } from "../support/fixtures.ts";
import { actions, projectId, runs } from "../support/stored.ts";

const SETTINGS = "/settings/quick-actions";

test("an empty toolbar suggests the project's commands, and the first run is two clicks away", async ({
  app,
  page,
  server,
}) => {
  server.write(
    "package.json",
    JSON.stringify({ scripts: { test: "touch ran; echo passed", dev: "vite" } }),
  );
  server.write("pyproject.toml", "[broken");
  await app.open();
  await expect(app.transcript).toContainText("pyproject.toml");
  await button(page, /^Add test$/i).click();
  await expect(app.chips).toHaveCount(1);
  await button(page, /^Add dev$/i).click();
  await expect
    .poll(() => actions(server))
    .toMatchObject([
      { noTimeout: true, projects: [await projectId(server)] },
      { longRunning: true },
    ]);
  await button(page, "Add Review changes").click();
  await expect(app.chips).toHaveCount(3);
  expect(existsSync(join(server.project, "ran"))).toBe(false);

  await app.chips.first().click();
  await expectStatus(app.cards, "succeeded");
  await expect(lines(app.cards)).toContainText(["passed"]);
});

test("inputs are asked for, checked, passed as variables, shown and remembered", async ({
  app,
  page,
  server,
}) => {
  const inputs = [
    { name: "who", label: "Whom", type: "text", required: true },
    { name: "times", type: "number", default: 2 },
    { name: "loud", type: "boolean" },
    { name: "where", type: "choice", choices: ["here", "there"] },
  ];
  await server.add({
    name: "Greet",
    command: 'echo "$INPUT_WHO|$INPUT_TIMES|$INPUT_LOUD|$INPUT_WHERE"',
    inputs,
  });
  await app.open();
  await app.chip("Greet").click();
  await button(app.dialog, "Run").click();
  await expect(app.field("Whom")).toHaveAttribute("aria-invalid", "true");
  await app.field("Whom").fill('"; $(echo x)');
  await expect(app.field("times")).toHaveValue("2");
  await app.field("times").fill("many");
  await button(app.dialog, "Run").click();
  await expect(app.field("times")).toHaveAttribute("aria-invalid", "true");
  await app.field("times").fill("3");
  await page.getByRole("checkbox", { name: "loud" }).check();
  await page.getByRole("combobox", { name: "where" }).selectOption("there");
  await button(app.dialog, "Run").click();

  await expectStatus(app.cards, "succeeded");
  await expect(app.cards).toContainText("where=there");
  await button(app.cards, "Run again").click();
  await expect(lines(app.cards)).toHaveText(Array(2).fill('"; $(echo x)|3|true|there'));
  await app.reload();
  await app.chip("Greet").click();
  await expect(app.field("times")).toHaveValue("3");
  await expect(page.getByRole("checkbox", { name: "loud" })).toBeChecked();
  await expect(page.getByRole("combobox", { name: "where" })).toHaveValue("there");
});

test("a prompt's declared inputs are filled in one pass, with a preview", async ({ app, page }) => {
  await app.open(SETTINGS);
  await app.edit();
  await button(page, "Prompt").click();
  await app.field("Name").fill("Compare");
  await app.field("Prompt text").fill("{{a}} and {{b}}, not {{c}}");
  for (const name of ["a", "b"]) {
    await button(page, "Add input").click();
    await app.field("Input name").last().fill(name);
  }
  await app.save();

  await app.open();
  await app.chip("Compare").click();
  await app.field("a").fill("{{b}}");
  await app.field("b").fill("two");
  await expect(page.getByRole("group", { name: "Preview" })).toHaveText("{{b}} and two, not {{c}}");
  await button(app.dialog, "Send").click();
  await expect(app.prompts).toHaveText(["{{b}} and two, not {{c}}"]);
});

test("confirm shows the command and the folder before a click, a shortcut or a rerun", async ({
  app,
  page,
  server,
}) => {
  await server.add({ name: "Deploy", command: "echo deployed", confirm: true, shortcut: "Alt+G" });
  await app.open();
  await app.chip("Deploy").click();
  await button(app.dialog, "Run").click();
  await expectStatus(app.cards, "succeeded");

  for (const press of [
    () => app.chip("Deploy").click(),
    () => page.keyboard.press("Alt+G"),
    () => page.keyboard.press("Alt+R"),
    () => button(app.cards, "Run again").click(),
  ]) {
    await press();
    await expect(app.dialog).toContainText(new RegExp(`echo deployed.*${server.project}`, "s"));
    await button(app.dialog, "Cancel").click();
  }
  expect(await runs(server)).toHaveLength(1);
});

test("a double click on a chip that asks first leaves its dialog open", async ({ app, server }) => {
  await server.add({ name: "Deploy", command: "echo deployed", confirm: true });
  await app.open();
  await app.chip("Deploy").dblclick({ delay: 60 });
  await button(app.dialog, "Run").click();
  await expectStatus(app.cards, "succeeded");
});

test("actions are reordered by drag and by keyboard, and duplicated", async ({
  app,
  page,
  server,
}) => {
  for (const name of ["A", "B", "C"]) await server.add({ name, command: "true" });
  const order = async () => (await actions(server)).map(({ name }) => name).join();
  await app.open(SETTINGS);
  await button(page, "Move C").dragTo(app.rows.first());
  await expect.poll(order).toBe("C,A,B");

  await button(page, "Move C").focus();
  for (const expected of ["A,C,B", "A,B,C"]) {
    await page.keyboard.press("ArrowDown");
    await expect.poll(order).toBe(expected);
    await expect(button(page, "Move C")).toBeFocused();
  }
  // A move that comes from the server keeps the focus too.
  const ids = (await actions(server)).map(({ id }) => id);
  for (const [order, first] of [
    [[ids[2], ids[0], ids[1]], /C/],
    [ids, /A/],
  ] as const) {
    await server.api("PUT", "/quick-actions/order", { ids: order });
    await expect(app.rows.first()).toContainText(first);
    await expect(button(page, "Move C")).toBeFocused();
  }
  await button(page, "Duplicate A").click();
  await expect(app.rows).toHaveCount(4);
  await app.open();
  await expect(app.chips).toHaveText(["A", "B", "C", "A copy"]);
});

test("an action can be limited to a project, and a chip's last result belongs to its project", async ({
  app,
  page,
  server,
}) => {
  await server.api("POST", "/projects", { name: "other", path: server.home });
  await server.add({ name: "Everywhere", command: "pwd; exit 1" });
  await server.add({ name: "Limited", command: "true" });
  await app.open(SETTINGS);
  await app.edit("Limited");
  await page.getByRole("checkbox", { name: "other", exact: true }).check();
  await app.save();

  await app.newSession("other");
  await expect(app.chips).toHaveText(["Everywhere", "Limited"]);
  await expect(lines(await app.run("Everywhere", "failed"))).toHaveText([server.home]);
  await app.newSession("other");
  await expect(app.chip("Everywhere")).toHaveAccessibleDescription(/Last run: Failed/);
  await app.newSession("project");
  await expect(app.chips).toHaveText(["Everywhere"]);
  await expect(app.chip("Everywhere")).not.toHaveAccessibleDescription(/Last run/);
});

test("a long-running chip has no timeout, links its local URL, and toggles", async ({
  app,
  server,
}) => {
  const command = `echo see https://example.com/docs; sleep 0.3; echo at http://localhost:5173/; ${until("never")}`;
  await server.add({ name: "Serve", command, longRunning: true, timeoutMs: 50 });
  await app.open();
  const card = await app.run("Serve", "running");
  await expect(card.getByRole("link", { name: /^http/ })).toHaveAttribute(
    "href",
    "http://localhost:5173/",
  );
  await expect(app.chip("Serve")).toHaveAttribute("aria-pressed", "true");
  await app.chip("Serve").click();
  await expectStatus(card, "cancelled");
  await expect(app.chip("Serve")).toHaveAttribute("aria-pressed", "false");
});

test("a command runs on a terminal only when its action says so", async ({ app, page, server }) => {
  await server.add({ name: "Where", command: "[ -t 1 ] && echo terminal || echo pipe" });
  await app.open();
  await expect(lines(await app.run("Where"))).toHaveText(["pipe"]);
  await app.follow("Settings");
  await app.edit("Where");
  await page.getByRole("checkbox", { name: "Run on a terminal" }).check();
  await app.save();
  await app.open();
  await expect(lines(await app.run("Where"))).toHaveText(["terminal"]);
});
