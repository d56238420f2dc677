// A project's set-up, and what a card offers after a command that could not do its job.

import { App, button, expectStatus, lines } from "../support/app.ts";
import { expect, refused, test } from "../support/fixtures.ts";
import { actions } from "../support/stored.ts";

test("a card that failed with 127 offers the project's venv", async ({ app, server }) => {
  server.write(".venv/bin/activate", "only-here() { echo found; }");
  await server.add({ name: "Tool", command: "only-here" });
  await app.open();
  const card = await app.run("Tool", "failed");
  await expect(card).toContainText("source .venv/bin/activate");
  await button(card, "Add to set-up").click();
  await expect(button(card, "Add to set-up")).toBeHidden();
  await expect(lines(await app.run("Tool"))).toHaveText(["found"]);
});

test("an offer that would fail every command is not added", async ({
  app,
  server,
  allowErrors,
}) => {
  allowErrors(refused(400));
  server.write(".nvmrc", "20");
  await server.add({ name: "Tool", command: "only-here" });
  await app.open();
  await button(await app.run("Tool", "failed"), "Add to set-up").click();
  await expect(app.toast).toContainText(/not added.*nvm.sh/s);
  expect(JSON.stringify(await server.api("GET", "/projects"))).not.toContain("setup");
});

test("a command that mends a failing set-up can run without it", async ({ app, server }) => {
  const { projects } = await server.api<{ projects: { id: string }[] }>("GET", "/projects");
  await server.api("PATCH", `/projects/${projects[0].id}`, { setup: ". ./made" });
  await server.add({ name: "Make", command: "touch made" });
  await app.open();
  await button(await app.run("Make", "failed"), "Run without the set-up").click();
  await expectStatus(app.cards.nth(1), "succeeded");
  await app.run("Make");
});

test("project settings show the name, the set-up, the PATH and what is withheld", async ({
  app,
  page,
  server,
}) => {
  server.write(`${server.home}/.profile`, "export GH_TOKEN=hush");
  server.write(".env", "PATH=/from/env:${PATH}");
  await app.open("/settings/agent");
  await app.follow("Project");
  const environment = page.getByRole("region", { name: "What commands get" });
  await expect(environment).toContainText("GH_TOKEN");
  await app.field("Name").fill("Shop");
  await app.reload();
  await button(page, "Add to set-up").click();
  await expect(app.sidebar).toContainText("Shop");
  await expect(app.field("Set-up")).toHaveValue(/\.env/);
  await expect(environment).toContainText("has not run yet");
  await button(page, "Reload").click();
  await expect(environment).toContainText("/from/env");

  await app.field("Set-up").fill("echo not today; false");
  await button(page, "Save").click();
  await expect(environment).not.toContainText("/from/env");
  await button(page, "Reload").click();
  await expect(environment).toContainText("not today");
  await expect(page.locator("body")).not.toContainText("hush");
});

test("a card that timed out offers no timeout, and the editor takes 90s", async ({
  app,
  server,
}) => {
  await server.add({ name: "Slow", command: "sleep .3", timeoutMs: 20 });
  await app.open();
  await button(await app.run("Slow", "timed_out"), /Remove its timeout/).click();
  await expectStatus(app.cards.nth(1), "succeeded");
  await app.follow("Settings");
  await app.edit("Slow");
  await app.page.getByRole("checkbox", { name: /^No timeout/ }).uncheck();
  await app.field("Timeout").fill("90s");
  await app.save();
  expect(await actions(server)).toMatchObject([{ timeoutMs: 90_000 }]);
});

test.describe("from another device", () => {
  test.use({ env: { ALLOWED_HOSTS: "devbox.test" } });

  test("a link uses the host that the page came by, or says why it cannot", async ({
    app,
    server,
    playwright,
    launchOptions,
  }) => {
    const serve = (host: string) =>
      `s = net.createServer().listen(0, '${host}', function () { console.log('localhost:' + this.address().port) });`;
    await server.add({
      name: "Serve",
      command: `node -e "${serve("0.0.0.0")}${serve("127.0.0.1")}"`,
      longRunning: true,
    });
    await app.open();
    await expect(
      (await app.run("Serve", "running")).getByRole("link", { name: /localhost/ }),
    ).toHaveCount(2);

    const args = [...(launchOptions.args ?? []), "--host-resolver-rules=MAP devbox.test 127.0.0.1"];
    await using browser = await playwright.chromium.launch({ ...launchOptions, args });
    const url = server.url.replace("127.0.0.1", "devbox.test");
    const remote = await new App(
      await browser.newPage(),
      Object.create(server, { url: { value: url } }) as typeof server,
    ).open();
    await expect(remote.cards.getByRole("link", { name: /^http:\/\/devbox.test:/ })).toHaveCount(1);
    await expect(
      remote.cards.getByText("listens only on the machine that it runs on"),
    ).toBeVisible();
  });
});
