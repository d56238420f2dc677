// On a link that is slow or loses replies, each change happens once, in order, or not at all.

import type { Request, Route } from "@playwright/test";

import { scriptedAgent, turns } from "../support/agent.ts";
import { button } from "../support/app.ts";
import { expect, refused, requestLost, socketLost, test } from "../support/fixtures.ts";
import { loseReplies, stall } from "../support/link.ts";
import { prompts, runsSoFar } from "../support/stored.ts";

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

test.describe("with an agent", () => {
  test.use({ env: { AGENT_COMMAND: scriptedAgent() } });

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

  for (const [what, hanging] of Object.entries({
    "a Hold back": "**/rpc/hold_run",
    "the whole link": "**/rpc/**",
  })) {
    test(`when ${what} hangs, the page says so and a message stays at home`, async ({
      app,
      page,
      server,
      allowErrors,
    }) => {
      await server.add({ name: "Private", command: "echo mine" });
      await app.open();
      const card = await app.run("Private");
      allowErrors(refused(503));
      await page.route(hanging, () => {});
      await page.clock.install();
      await button(card, "Hold back").click();
      await app.send("say hi");
      await page.clock.runFor(11_000);
      await expect(app.toast).toContainText(/not (be )?held back/);
      await expect(app.composer).toHaveValue("say hi");
      expect(await prompts(server, app.sessionId)).toEqual([]);
    });
  }

  test("a Hold back whose reply hangs lets the next message go", async ({ app, page, server }) => {
    await server.add({ name: "Private", command: "echo mine" });
    await app.open();
    const card = await app.run("Private");
    await page.route("**/rpc/hold_run", (route) => route.fetch());
    await page.clock.install();
    await button(card, "Hold back").click();
    await expect(button(card, "Share")).toBeVisible();
    await app.send("say hi");
    await page.clock.runFor(5000);
    await expect.poll(() => turns(server)).toEqual([["say hi"]]);
    await expect(app.toast).toHaveCount(0);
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
    await page.route(/rpc\/(?!expect_prompt)/, async (route) => {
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
