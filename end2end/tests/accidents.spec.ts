// Nothing runs, or is sent, more often than the person meant.

import { execFileSync } from "node:child_process";
import { join } from "node:path";

import type { Request, Route } from "@playwright/test";

import { scriptedAgent, turns } from "../support/agent.ts";
import { type App, button, expectStatus, lines } from "../support/app.ts";
import { expect, refused, requestLost, socketLost, test, until } from "../support/fixtures.ts";
import { loseReplies, stall } from "../support/link.ts";
import { prompts, runs } from "../support/stored.ts";

/** Whatever was pressed before has reached the server once this run has. Gives the other runs. */
async function runsSoFar(app: App) {
  await app.server.add({ name: "Marker", command: "true" });
  await app.run("Marker");
  return (await runs(app.server)).slice(1);
}

async function holdEnter({ page }: App) {
  for (let repeats = 0; repeats < 20; repeats++) {
    await page.keyboard.down("Enter");
    await page.waitForTimeout(15);
  }
  await page.keyboard.up("Enter");
}

test.describe("a confirm chip", () => {
  test.beforeEach(async ({ app, server }) => {
    await server.add({ name: "Deploy", command: "echo old", confirm: true, shortcut: "Alt+G" });
    await app.open();
  });

  test("is not confirmed by an Enter that is held, and runs once for a fresh one", async ({
    app,
  }) => {
    await app.chip("Deploy").focus();
    await holdEnter(app);
    await expect(app.dialog).toBeVisible();
    expect(await runs(app.server)).toEqual([]);
    await holdEnter(app);
    await expect(app.dialog).toBeHidden();
    await expectStatus(app.cards, "succeeded");
    expect(await runsSoFar(app)).toHaveLength(1);
  });

  test("is not confirmed by typing on after its shortcut", async ({ app, page }) => {
    await app.composer.fill("my draft");
    await page.keyboard.press("Alt+G");
    await expect(button(app.dialog, "Run")).toBeFocused();
    await page.keyboard.type(" and so on\n");
    await expect(app.dialog).toBeVisible();
    await page.keyboard.press("Escape");

    await page.keyboard.press("Alt+G");
    await expect(button(app.dialog, "Run")).toBeFocused();
    await page.keyboard.press("Space");
    await holdEnter(app);
    await expectStatus(app.cards, "succeeded");
    await expect(app.composer).toHaveValue("my draft");
    expect(await runsSoFar(app)).toHaveLength(1);
  });
});

test("typing on after a shortcut does not tick a box and confirm", async ({
  app,
  page,
  server,
}) => {
  const inputs = [{ name: "force", type: "boolean" }];
  await server.add({ name: "Deploy", command: "true", confirm: true, shortcut: "Alt+G", inputs });
  await app.open();
  await app.composer.focus();
  await page.keyboard.press("Alt+G");
  await expect(button(app.dialog, "Run")).toBeFocused();
  await page.keyboard.type(" ok\n");
  await expect(app.dialog.getByRole("checkbox")).not.toBeChecked();
  await page.keyboard.press("Escape");
  expect(await runsSoFar(app)).toEqual([]);
});

test("a second press of Stop does not rerun either", async ({ app, page, server }) => {
  await server.add({ name: "Build", command: "sleep 60" });
  await app.open();
  const card = await app.run("Build", "running");
  await page.clock.install();
  await page.clock.pauseAt(Date.now() + 1000);
  await button(card, "Stop").press("Enter");
  await expectStatus(card, "cancelled");
  await page.clock.runFor(150);
  await page.keyboard.press("Enter");
  await page.clock.resume();
  expect(await runsSoFar(app)).toHaveLength(1);
});

test("a press whose reply is lost is no error, and one that comes late does not run", async ({
  app,
  page,
  server,
  allowErrors,
}) => {
  await server.add({ name: "Build", command: "true" });
  await app.open();
  allowErrors(requestLost);
  allowErrors(refused(503));
  const late = new Promise<Request>((resolve) => page.once("request", resolve));
  await page.route("**/rpc/start_run", (route) => route.abort(), { times: 1 });
  await app.chip("Build").click();
  await expect(app.toast).toContainText("did not reach the server");
  expect((await page.request.fetch(await late)).status()).toBe(503);

  await app.reload();
  await loseReplies(page, "start_run");
  await app.run("Build");
  expect(await runsSoFar(app)).toHaveLength(1);
  await expect(app.toast).toHaveCount(0);
});

test("a request that hangs does not hold up the next for long", async ({ app, page, server }) => {
  await server.add({ name: "Build", command: "true" });
  await app.open();
  await stall(page, "send_prompt");
  await app.send("It hangs");
  await app.run("Build");
});

test("after a restart, a press whose reply is lost is not called undelivered", async ({
  app,
  page,
  server,
  allowErrors,
}) => {
  await server.add({ name: "Build", command: "true" });
  await app.open();
  [requestLost, socketLost, refused(503)].forEach((error) => allowErrors(error));
  await page.route("**/rpc/start_run", async (route) => {
    await route.fetch();
    await server.stop();
    await server.start();
    await route.abort();
  });
  await app.chip("Build").click();
  await expect(app.toast).toContainText("The server has restarted");
});

test("an Enter that is held runs a plain chip once", async ({ app, server }) => {
  await server.add({ name: "Build", command: "true" });
  await app.open();
  await app.chip("Build").focus();
  await holdEnter(app);
  expect(await runsSoFar(app)).toHaveLength(1);
});

for (const [way, waits] of Object.entries({ "arrives late": 150, "was resting there": 1200 })) {
  test(`a click on Stop does not rerun when the pointer ${way}`, async ({ app, page, server }) => {
    await server.add({ name: "Build", command: `${until("go")}; exit 1` });
    await app.open();
    const card = await app.run("Build", "running");
    const stop = (await button(card, "Stop").boundingBox())!;
    const [x, y] = [stop.x + 4, stop.y + stop.height / 2];
    if (waits > 150) await page.mouse.move(x, y);
    // The page's own clock decides when the click comes, however busy the machine is.
    await page.clock.install();
    await page.clock.pauseAt(Date.now() + 1000);
    server.write("go");
    await expectStatus(card, "failed");
    await page.clock.runFor(waits);
    await page.mouse.click(x, y);
    await page.clock.resume();
    expect(await runsSoFar(app)).toHaveLength(1);
    await expect(app.prompts).toHaveCount(0);

    await button(card, "Run again").click();
    await expect(app.cards).toHaveCount(3);
  });
}

test("a click to stop a server that has just died does not start it", async ({
  app,
  page,
  server,
}) => {
  await server.add({ name: "Serve", command: until("go"), longRunning: true });
  await app.open();
  const card = await app.run("Serve", "running");
  await expect(app.chip("Serve")).toHaveAttribute("aria-pressed", "true");
  await page.clock.install();
  await page.clock.pauseAt(Date.now() + 1000);
  server.write("go");
  await expect(app.chip("Serve")).toHaveAttribute("aria-pressed", "false");
  await app.chip("Serve").click({ force: true });
  await page.clock.resume();
  await expectStatus(card, "succeeded");
  expect(await runsSoFar(app)).toHaveLength(1);
});

test("a worktree's run is named on its card, runs again there, and leaves the chip alone", async ({
  app,
  server,
}) => {
  const beside = join(server.scratch, "beside");
  const git =
    "git init -q; git -c user.name=A -c user.email=a@example.com commit -q --allow-empty -m first";
  execFileSync("sh", ["-ec", `${git}; git worktree add -q ../beside`], { cwd: server.project });
  const id = await server.add({ name: "Where", command: "pwd" });
  await app.open();
  await server.api("POST", `/quick-actions/${id}/run`, {
    sessionId: app.sessionId,
    folder: beside,
  });
  await expect(app.cards).toContainText(`in ${beside}`);
  await button(app.cards, "Run again").click();
  await expect(lines(app.cards)).toHaveText([beside, beside]);
  await expect(app.chip("Where")).not.toHaveAttribute("data-state");
});

test("a card names the daemon that Stop spared, and ends it when asked", async ({
  app,
  server,
}) => {
  await server.add({
    name: "Attach",
    command: "tmux -S ../tmux new-session -d sleep 60; echo up; sleep 60",
  });
  const isAlive = () =>
    execFileSync("sh", ["-c", "tmux -S tmux ls 2>&1; true"], { cwd: server.scratch }).includes(
      "window",
    );
  await app.open();
  const card = await app.run("Attach", "running");
  await expect(lines(card)).toHaveText(["up"]);
  await button(card, "Stop").click();
  await expect(card).toContainText(/Left running.*tmux/);
  expect(isAlive()).toBe(true);
  await button(card, "End it too").click();
  await expect(card).not.toContainText("Left running");
  expect(isAlive()).toBe(false);
});

test.describe("with an agent", () => {
  test.use({ env: { AGENT_COMMAND: scriptedAgent() } });

  test("a permission request shows all that it allows, leads with Allow once, and keeps it", async ({
    app,
  }) => {
    await app.open();
    await app.send("risky");
    const question = app.entries("permission");
    await expect(question).toContainText(/rm -rf 'my files'.*\/srv/s);
    await expect(question.getByRole("button")).toHaveText(["Allow once", "Always allow", "Reject"]);
    await expect(question.locator(".primary")).toHaveText("Allow once");
    await button(question, "Allow once").click();
    await app.reload();
    await question.getByText("→ Allow once").click();
    await expect(question.getByText("rm -rf 'my files'")).toBeVisible();
  });

  test("on a slow link, Retry twice and Fix this twice each send once", async ({
    app,
    page,
    server,
  }) => {
    await server.add({ name: "Tests", command: "exit 1" });
    await app.open();
    await app.send("error");
    const card = await app.run("Tests", "failed");
    for (const [name, control] of [
      ["resend_prompt", button(app.transcript, "Retry")],
      ["fix_run", button(card, "Fix this")],
    ] as const) {
      const release = await stall(page, name);
      const before = turns(server).length;
      await control.click({ trial: true });
      await control.press("Enter");
      await control.press("Enter");
      release();
      await expect.poll(() => turns(server)).toHaveLength(before + 1);
      await app.agentIdle();
    }
    await app.ask("last");
    expect(turns(server).map((blocks) => blocks.at(-1))).toEqual([
      "error",
      "error",
      expect.stringContaining("fix"),
      "last",
    ]);
  });

  test("on a slow link, a message does not overtake Hold back", async ({ app, page, server }) => {
    await server.add({ name: "Private", command: "echo mine" });
    await app.open();
    const card = await app.run("Private");
    const release = await stall(page, "hold_run");
    await button(card, "Hold back").click();
    await app.send("say hi");
    await page.waitForTimeout(300);
    release();
    await expect.poll(() => turns(server)).toEqual([["say hi"]]);

    const seen = await app.run("Private");
    await app.ask("say again");
    await server.api("PATCH", `/runs/${(await seen.getAttribute("data-run"))!}`, { held: true });
    await expect(seen).toContainText("after the agent had seen it");
  });

  test("a message waits for a Hold back that hangs, and stays at home if that fails", async ({
    app,
    page,
    server,
    allowErrors,
  }) => {
    await server.add({ name: "Private", command: "echo mine" });
    await app.open();
    const card = await app.run("Private");
    [requestLost, refused(503)].forEach((error) => allowErrors(error));
    const hanging = new Promise<Route>((resolve) => void page.route("**/rpc/hold_run", resolve));
    await page.clock.install();
    await button(card, "Hold back").click();
    await app.send("say hi");
    await page.clock.runFor(10_000);
    await (await hanging).abort();
    await expect(app.toast).toContainText(/not (be )?held back/);
    await expect(app.composer).toHaveValue("say hi");
    expect(await prompts(server, app.sessionId)).toEqual([]);
  });

  test("a message does not overtake a Hold back that waits behind other presses", async ({
    app,
    page,
    server,
  }) => {
    for (const name of ["Private", "Lint", "Build"])
      await server.add({ name, command: `echo ${name}` });
    await app.open();
    const card = await app.run("Private");
    const order: string[] = [];
    await page.route("**/rpc/*", async (route) => {
      order.push(route.request().url().split("/").at(-1)!);
      await new Promise((resolve) => setTimeout(resolve, 400));
      await route.continue();
    });
    await app.chip("Lint").click();
    await app.chip("Build").click();
    await button(card, "Hold back").click();
    await expect.poll(() => order.length, { intervals: [20] }).toBeGreaterThan(1);
    await app.send("say hi");
    await expect.poll(() => order).toEqual(["start_run", "start_run", "hold_run", "send_prompt"]);
  });

  test("Withdraw before Send has had its reply keeps the text", async ({ app, page }) => {
    await app.open();
    await app.send("slow");
    await expect(button(page, "Stop the agent")).toBeVisible();
    const sent = new Promise<Route>((resolve) => void page.route("**/rpc/send_prompt", resolve));
    await app.send("my long message");
    const route = await sent;
    const response = await route.fetch();
    await expect(app.prompts).toHaveCount(2);
    await button(app.transcript, "Withdraw").last().click();
    await route.fulfill({ response });
    await expect(app.composer).toHaveValue("my long message");
  });

  test("a Withdraw that did not arrive leaves the text to another tab's", async ({
    app,
    page,
    allowErrors,
  }) => {
    await app.open();
    for (const text of ["slow", "two"]) await app.send(text);
    await expect(app.prompts).toHaveCount(2);
    const other = await app.newTab();
    [requestLost, refused(503)].forEach((error) => allowErrors(error));
    await page.route("**/rpc/withdraw_prompt", (route) => route.abort());
    await button(app.transcript, "Withdraw").last().click();
    await expect(app.toast).toContainText("did not reach the server");
    await app.composer.fill("mine");
    await button(other.transcript, "Withdraw").last().click();
    await expect(other.composer).toHaveValue(/two$/);
    await expect(app.prompts).toHaveCount(1);
    await expect(app.composer).toHaveValue("mine");
  });

  test("Withdraw in two tabs at once gives the text to one", async ({ app, page, allowErrors }) => {
    await app.open();
    for (const text of ["slow", "two"]) await app.send(text);
    await expect(app.prompts).toHaveCount(2);
    const other = await app.newTab();
    allowErrors(refused(404));
    const release = await stall(page, "withdraw_prompt");
    await button(app.transcript, "Withdraw").last().click();
    await button(other.transcript, "Withdraw").last().click();
    await expect(other.composer).toHaveValue("two");
    await expect(app.prompts).toHaveCount(1);
    await other.composer.fill("");
    release();
    await expect(app.toast).toBeVisible();
    await expect(app.composer).toHaveValue("");
  });

  test("a message whose reply is lost is sent once, and does not come back", async ({
    app,
    page,
    server,
    allowErrors,
  }) => {
    await app.open();
    allowErrors(requestLost);
    await loseReplies(page, "send_prompt");
    await app.ask("say one");
    await app.ask("say two");
    await page.waitForTimeout(500);
    await expect(app.composer).toHaveValue("");
    await expect(app.toast).toHaveCount(0);
    expect(await prompts(server, app.sessionId)).toEqual(["say one", "say two"]);
  });

  test("a message that came back, and then turns up, leaves the composer", async ({
    app,
    page,
    server,
    allowErrors,
  }) => {
    await app.open();
    allowErrors(requestLost);
    allowErrors(refused(503));
    let late: unknown;
    await page.route("**/rpc/send_prompt", (route) => {
      late = route.request().postDataJSON();
      return route.abort();
    });
    await app.send("say late");
    await expect(app.toast).toBeVisible();
    await expect(app.composer).toHaveValue("say late");
    await server.api("POST", `/sessions/${app.sessionId}/prompt`, late);
    await expect(app.prompts).toHaveText(["say late"]);
    await expect(app.composer).toHaveValue("");
  });

  test("a message that was on its way at a reload is back in the composer", async ({
    app,
    page,
  }) => {
    await app.open();
    await stall(page, "send_prompt");
    await app.send("On its way");
    await expect(app.composer).toHaveValue("");
    await app.reload();
    await expect(app.composer).toHaveValue("On its way");
  });

  test("Withdraw sets its text apart from the draft, also when its reply is lost", async ({
    app,
    page,
    allowErrors,
  }) => {
    await app.open();
    for (const text of ["slow", "two", "three"]) await app.send(text);
    await expect(button(app.transcript, "Withdraw")).toHaveCount(2);
    await app.composer.fill("my draft");
    await button(app.transcript, "Withdraw").first().click();
    await expect(app.composer).toHaveValue("my draft\n\ntwo");
    allowErrors(requestLost);
    await loseReplies(page, "withdraw_prompt");
    await button(app.transcript, "Withdraw").click();
    await expect(app.composer).toHaveValue("my draft\n\ntwo\n\nthree");
    await expect(app.prompts).toHaveText(["slow"]);
  });
});
