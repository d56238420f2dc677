import { button, expectStatus, lines, output } from "../support/app.ts";
import { expect, socketLost, test, until } from "../support/fixtures.ts";

const PROJECT_TESTS = `
const { existsSync } = require("node:fs");
const { test } = require("node:test");
const { setTimeout: sleep } = require("node:timers/promises");
test("adds up", () => require("node:assert").equal(1 + 1, 2));
test("reaches the database", async () => {
  while (!existsSync("database-is-up")) await sleep(50);
});`;

test("add a chip, watch it, stop it, run it again, and find the cards after a restart", async ({
  app,
  page,
  server,
  allowErrors,
}) => {
  server.write(
    "package.json",
    JSON.stringify({ scripts: { test: "node --test-reporter=spec sum.test.js" } }),
  );
  server.write("sum.test.js", PROJECT_TESTS);
  await app.open();
  await app.follow("Settings");
  await button(page, "New action").click();
  await app.field("Name").fill("Tests");
  await app.field("Command").fill("npm test");
  await app.save();
  await app.follow("New session");

  const first = await app.run("Tests", "running");
  await expect(output(first)).toContainText("adds up");
  await expect(app.chip("Tests")).toHaveAttribute("aria-busy", "true");
  await button(first, "Stop").click();
  await expectStatus(first, "cancelled");
  await expect(app.chip("Tests")).not.toHaveAttribute("aria-busy");

  server.write("database-is-up");
  await button(first, "Run again").click();
  const expectBothCards = async () => {
    await expect(app.cards).toHaveText([
      /Tests.*Stopped.*npm test.*adds up/s,
      /Succeeded · exit 0 · \d.*pass 2/s,
    ]);
  };
  await expectBothCards();
  await app.reload();
  await expectBothCards();
  allowErrors(socketLost);
  await app.restartServer();
  await expectBothCards();
  await app.reload();
  await expectBothCards();
});

test("a card sits where its run began, and a failure opens at its last lines", async ({
  app,
  server,
}) => {
  await server.add({ name: "Build", command: `seq 500; ${until("go")}; echo broken >&2; exit 3` });
  await app.open();
  await app.send("before");
  await expect(app.prompts).toHaveCount(1);
  const card = await app.run("Build", "running");
  await app.send("after");
  await expect(app.prompts).toHaveCount(2);
  server.write("go");

  await expect(card).toContainText("Failed · exit 3");
  await expect(app.transcript.locator("[data-role=user], article")).toHaveText([
    /before/,
    /Build/,
    /after/,
  ]);
  await expect(app.page.locator("[aria-live=polite]")).toContainText("Build: Failed");
  await app.reload();
  await expect(output(card).getByText("broken")).toBeInViewport();
});

test("stderr is told apart, and either stream can be viewed alone", async ({ app, server }) => {
  await server.add({
    name: "Both",
    command: `echo one; ${until("a")}; echo two >&2; ${until("b")}; echo three`,
  });
  await app.open();
  const card = await app.run("Both", "running");
  for (const [seen, file] of [
    ["one", "a"],
    ["two", "b"],
  ]) {
    await expect(lines(card).last()).toHaveText(seen);
    server.write(file);
  }
  await expect(lines(card)).toHaveText(["one", "two", "three"]);
  await expect(card.locator(".from-stderr")).toHaveText(["two"]);
  for (const [stream, shown] of Object.entries({
    stderr: ["two"],
    stdout: ["one", "three"],
    All: ["one", "two", "three"],
  })) {
    await button(card, stream).click();
    await expect(lines(card)).toHaveText(shown);
  }
});

test("Copy gives the output", async ({ app, server }) => {
  await server.add({ name: "Greet", command: String.raw`printf '\033[32mhello\033[0m\n'` });
  await app.open();
  await button(await app.run("Greet"), "Copy").click();
  await expect(app.toast).toHaveText(/Copied/);
  expect((await app.clipboard()).trim()).toBe("hello");
});

test("cut output is marked, and the download has all of it", async ({ app, server }) => {
  await server.add({ name: 'Long "log"', command: "seq 400000" });
  await app.open();
  const card = await app.run('Long "log"');
  await expect(card.getByText("Truncated")).toBeVisible();
  const log = await app.download(card.getByRole("link", { name: "Download log" }));
  expect(log.name).toMatch(/^Long-log.*\.(log|txt)$/);
  expect(log.text.trimEnd().split("\n").length).toBe(400_000);
});

test("a timeout and a missing tool each say what happened", async ({ app, server }) => {
  await server.add({ name: "Slow", command: "echo begun; sleep 300", timeoutMs: 500 });
  await server.add({ name: "Missing", command: "no-such-tool" });
  await app.open();
  await expect(await app.run("Slow", "timed_out")).toContainText("Timed out");
  await expect(await app.run("Missing", "failed")).toContainText(/exit 127.*PATH/s);
});
