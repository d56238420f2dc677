import { button, expectStatus, lines } from "../support/app.ts";
import { expect, test, until } from "../support/fixtures.ts";
import { projectId } from "../support/stored.ts";

test("the history filters by action and status, draws each action's runs, and stays live", async ({
  app,
  page,
  server,
}) => {
  const flaky = await server.add({ name: "Flaky", command: "cat present" });
  await server.add({ name: "Steady", command: "true" });
  await app.open();
  await app.run("Flaky", "failed");
  await app.run("Steady");
  await app.follow("History");
  const rows = page.getByRole("list", { name: "Runs" }).getByRole("listitem");
  await expect(rows).toHaveText([/Steady/, /Flaky/]);

  server.write("present", "found it");
  await server.api("POST", `/quick-actions/${flaky}/run`, { projectId: await projectId(server) });
  await expect(rows).toHaveCount(3);
  await expect(
    page.getByRole("img", { name: "Flaky: 1 of 2 succeeded" }).locator("path"),
  ).toHaveCount(2);
  await page.getByRole("combobox", { name: "Action" }).selectOption("Flaky");
  await expect(rows).toHaveText([/Flaky.*Succeeded/, /Flaky.*Failed/]);
  await page.getByRole("combobox", { name: "Status" }).selectOption("Failed");
  await expect(rows).toHaveText([/Flaky.*Failed/]);
  await rows.getByRole("button").click();
  await expect(lines(app.cards)).toContainText(["No such file"]);
  await app.follow("Session");
  await expect(app.cards).toHaveText([/Flaky/, /Steady/]);
});

test("a running card shows progress against the usual time", async ({ app, server }) => {
  await server.add({ name: "Build", command: `sleep 0.6; ${until("go")}; rm go` });
  server.write("go");
  await app.open();
  await app.run("Build");
  const progress = (await app.run("Build", "running")).getByRole("progressbar", {
    name: "Usually takes",
  });
  await expect
    .poll(() => progress.evaluate((bar: HTMLProgressElement) => bar.position))
    .toBeGreaterThan(0.5);
  server.write("go");
  await expect(progress).toBeHidden();
});

test("a long run that ends in a hidden tab shows in the title and in a notification", async ({
  app,
  page,
  server,
}) => {
  // A headless browser never hides a tab or shows a notification, so both are stood in for.
  const notices: string[] = [];
  await page.exposeFunction("notify", (title: string) => notices.push(title));
  await page.addInitScript(`window.Notification = class {
    static permission = "granted";
    constructor(title) { notify(title); }
  }`);
  const setHidden = (value: boolean) =>
    page.evaluate((value) => {
      Object.defineProperty(document, "hidden", { value, configurable: true });
      document.dispatchEvent(new Event("visibilitychange", { bubbles: true }));
    }, value);

  await server.add({ name: "Build", command: `sleep 1; ${until("go")}; exit 1` });
  await app.open();
  const card = await app.run("Build", "running");
  await setHidden(true);
  server.write("go");
  await expectStatus(card, "failed");
  await expect(page).toHaveTitle(/Build.*Failed/);
  await expect.poll(() => notices).toEqual([expect.stringContaining("Build")]);
  await setHidden(false);
  await expect(page).not.toHaveTitle(/Failed/);
});

test("a run that has ended is not asked for again, in its card or in the history", async ({
  app,
  page,
  server,
}) => {
  await server.add({ name: "Build", command: `echo first; ${until("go")}; echo last` });
  await app.open();
  const card = await app.run("Build", "running");
  await button(card, "stdout").click();
  await page.waitForResponse("**/rpc/read_log");
  server.write("go");
  await expect(lines(card)).toHaveText(["first", "last"]);
  const expectSilence = async () => {
    await page.waitForTimeout(700);
    await expect(page.waitForRequest(/read_log|run_entry/, { timeout: 1200 })).rejects.toThrow(
      "Timeout",
    );
  };
  await expectSilence();
  await app.follow("History");
  await page.getByRole("list", { name: "Runs" }).getByRole("button").click();
  await expectStatus(app.cards, "succeeded");
  await expectSilence();
});
