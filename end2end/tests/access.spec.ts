import { join } from "node:path";

import { scriptedAgent } from "../support/agent.ts";
import { button } from "../support/app.ts";
import { expect, refused, socketLost, test } from "../support/fixtures.ts";
import { KEY } from "../support/server.ts";

test("the link sets a cookie that is not the key, and leads to a working chat", async ({
  app,
  page,
  context,
  server,
}) => {
  await app.open();
  await expect(page).toHaveURL(/\/sessions\/[\w-]+$/);
  await expect(page.getByText(server.project)).toBeVisible();
  const [cookie] = await context.cookies();
  expect(cookie).toMatchObject({ httpOnly: true, sameSite: expect.stringMatching(/Lax|Strict/) });
  expect(cookie.value).not.toContain(KEY);
});

test.describe("the sign-in page", () => {
  test.use({ env: { UI_PASSWORD: "open sesame" } });

  for (const [kind, secret] of Object.entries({ key: KEY, password: "open sesame" })) {
    test(`takes the ${kind}, and goes on to the page that was asked for`, async ({
      app,
      page,
      server,
      allowErrors,
    }) => {
      allowErrors(refused(401));
      await page.goto(`${server.url}/history?token=wrong`);
      await page.getByLabel("Key or password").fill("wrong");
      await button(page, "Sign in").click();
      await expect(page.getByRole("alert")).toContainText("not the key");

      await page.getByLabel("Key or password").fill(secret);
      await page.keyboard.press("Enter");
      await expect(page).toHaveURL(`${server.url}/history`);
      await app.hydrated();
    });
  }

  test("limits wrong tries", async ({ page, server, allowErrors }) => {
    allowErrors(refused(401), refused(429));
    await page.goto(server.url);
    await expect(async () => {
      await page.getByLabel("Key or password").fill("wrong");
      await button(page, "Sign in").click();
      await expect(page.getByRole("alert")).toContainText("Too many wrong tries", { timeout: 100 });
    }).toPass({ intervals: [0], timeout: 20_000 });
  });
});

test("the API reference works with nothing but this server", async ({ app, page, server }) => {
  await server.add({ name: "Listed here", command: "true" });
  await app.open();
  const origins = new Set<string>();
  page.on("request", (request) => origins.add(new URL(request.url()).origin));
  await page.goto(`${server.url}/api/docs`);

  await page.getByRole("button", { name: /^GET \/api\W+v1\W+quick-actions [A-Z]/ }).click();
  await button(page, "Try it out").click();
  await button(page, "Execute").click();
  await expect(page.locator(".live-responses-table")).toContainText("Listed here");
  expect([...origins]).toEqual([server.url]);
});

test.describe("MINIMAL_UI", () => {
  test.use({ env: { AGENT_COMMAND: scriptedAgent() } });

  test("no command, card or setting reaches the browser, and prompts still work", async ({
    app,
    page,
    server,
  }) => {
    await server.add({ name: "Deploy", command: "echo command-secret" });
    await server.add({ name: "Review", text: "Review it" });
    await app.open();
    await app.ask("Hello");
    await app.run("Deploy");
    const session = page.url();
    await page.goto("about:blank");
    await server.stop();
    server.env.MINIMAL_UI = "true";
    await server.start();

    const events: string[] = [];
    page.on("websocket", (socket) =>
      socket.on("framereceived", ({ payload }) => events.push(String(payload))),
    );
    const html = await (await page.goto(session))?.text();
    await app.hydrated();
    await app.composer.pressSequentially("/");
    await expect(page.getByRole("listbox").getByRole("option")).toHaveText([
      /^Review/,
      /^review/,
      /^compact/,
      /^\$deploy/,
    ]);
    await page.keyboard.press("Enter");
    await expect(app.entries("assistant").last()).toHaveText("You said: Review it");

    expect(html).not.toMatch(
      /command-secret|role="toolbar"|run-card|href="\/settings|href="\/history/,
    );
    expect(events.join()).toContain("Review it");
    expect(events.join()).not.toContain("command-secret");
    await expect(page.getByRole("combobox", { name: "Model" })).toBeVisible();
    await expect(page.getByRole("combobox", { name: "Mode", exact: true })).toHaveCount(0);
    await expect(button(page, /^(Add|Remove) project/)).toHaveCount(0);
    await page.keyboard.press("Control+K");
    await expect(app.dialog).toContainText("Review");
    await expect(app.dialog).not.toContainText(/Deploy|Settings|History|Rerun/);
  });

  test("a page that was open loses its toolbar and cards", async ({
    app,
    page,
    server,
    allowErrors,
  }) => {
    await server.add({ name: "Deploy", command: "true" });
    await app.open();
    await app.run("Deploy");
    allowErrors(socketLost);
    server.env.MINIMAL_UI = "true";
    await app.restartServer();
    await expect(app.toolbar).toHaveCount(0);
    await expect(app.cards).toHaveCount(0);
    await expect(page.getByRole("link", { name: "Settings" })).toHaveCount(0);
  });

  test("the other pages are locked, and the picker stays inside WORKSPACE_PATH", async ({
    app,
    page,
    server,
    allowErrors,
  }) => {
    await server.stop();
    Object.assign(server.env, { MINIMAL_UI: "true", WORKSPACE_PATH: server.project });
    await server.start();
    allowErrors(refused(403));
    for (const path of ["/settings/quick-actions", "/settings/agent", "/history"]) {
      await app.open(path);
      await expect(page.getByRole("heading", { level: 1 })).toHaveText("This page is locked");
    }

    await button(page, "Add project").click();
    await expect(app.field("Folder")).toHaveValue(server.project);
    await expect(button(app.dialog, "Parent folder")).toHaveCount(0);
    await app.field("Folder").fill(join(server.project, "../home"));
    await button(app.dialog, "Add project").click();
    await expect(app.dialog.getByRole("alert")).toContainText(/outside|inside/);
  });
});
