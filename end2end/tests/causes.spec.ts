import { resolve } from "node:path";

import { AxeBuilder } from "@axe-core/playwright";

import { button, expectStatus } from "../support/app.ts";
import { expect, refused, test, until } from "../support/fixtures.ts";

const LOGS = resolve(import.meta.dirname, "../../tests/logs");
const replaying = (file: string) => `gzip -dcf '${LOGS}/${file}' | sed "s|/project/|$PWD/|g"`;

test("a failed card gives the counts, the test and its lines, and a link to the chosen editor", async ({
  app,
  page,
  server,
}) => {
  const file = "(shop)/storefront/test/cart.test.js";
  server.write(file, "1\n2\n3\nexpect(total).toBe('<b>');\n5\n");
  await server.add({ name: "Test", command: `${replaying("tuned/jest-1.log.gz")}; exit 1` });
  await app.open();
  const card = await app.run("Test", "failed");
  await expect(card.locator(".card-head")).toContainText("1 failed, 248 passed");
  await expect(card.getByText("Failed: cart › applies a coupon to every unit")).toBeVisible();
  await button(card, `${file}:4:50`).click();
  const source = card.getByRole("group", { name: "Source" });
  await expect(source.locator(".target")).toHaveText("expect(total).toBe('<b>');");
  expect((await new AxeBuilder({ page }).include(".card").analyze()).violations).toEqual([]);

  const link = source.getByRole("link", { name: "Open in editor" });
  const path = `${server.project}/%28shop%29/storefront/test/cart.test.js`;
  await expect(link).toHaveAttribute("href", `vscode://file${path}:4:50`);
  await source.getByRole("combobox").selectOption("Other");
  await source.getByRole("textbox").fill("mine://open?{path}#{line}");
  await app.reload();
  await button(card, `${file}:4:50`).click();
  await expect(link).toHaveAttribute("href", `mine://open?${path}#4`);
  await button(card, `${file}:4:50`).click();
  await expect(source).toBeHidden();
});

test("a place outside the project says so", async ({ allowErrors, app, server }) => {
  allowErrors(refused(403), refused(500));
  server.write(`${server.home}/a.c`, "hush");
  await server.add({ name: "Build", command: "echo ~/a.c:1:1: error: x; exit 1" });
  await app.open();
  const card = await app.run("Build", "failed");
  await button(card, /a\.c:1:1$/).click();
  await expect(card.getByRole("group", { name: "Source" })).toContainText("outside the project");
  await expect(card.getByRole("link", { name: "Open in editor" })).toBeHidden();
});

test("a dev server's error turns its chip red in every session, until its next good build", async ({
  app,
  server,
}) => {
  const phases = ["1-clean", "2-broken", "3-mended"].map(
    (phase) => `${replaying(`watchers/vite-dev-${phase}.log`)}; ${until(phase)}`,
  );
  await server.add({ name: "Dev", command: phases.join("; "), longRunning: true });
  await app.open();
  const card = await app.run("Dev", "running");
  const { projects } = await server.api<{ projects: { id: string }[] }>("GET", "/projects");
  const { sessionId } = await server.api<{ sessionId: string }>("POST", "/sessions", {
    projectId: projects[0].id,
  });
  const other = await app.newTab(`/sessions/${sessionId}`);
  await expect(button(app.page, "Fix this")).toHaveCount(0);

  server.write("1-clean");
  await expect(card.getByRole("list", { name: "Errors and warnings" })).toContainText(
    "greet.ts:1:35",
  );
  await expect(button(card, "Fix this")).toBeVisible();
  for (const tab of [app, other]) {
    await expect(tab.chip("Dev")).toHaveAttribute("data-state", "failed");
    await button(tab.toolbar, "Fix this").click();
    await expect(tab.prompts).toContainText(['"Dev" is running, and its latest build has failed']);
  }

  server.write("2-broken");
  await expect(other.chip("Dev")).toHaveAttribute("data-state", "running");
  await expect(button(app.page, "Fix this")).toHaveCount(0);
  await expectStatus(card, "running");
});
