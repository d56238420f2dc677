import { readdirSync } from "node:fs";
import { join } from "node:path";

import type { WebSocketRoute } from "@playwright/test";

import { button, expectStatus, lines } from "../support/app.ts";
import { expect, socketLost, test, until } from "../support/fixtures.ts";
import { runs } from "../support/stored.ts";

test("eight tabs all stay live, and a run outlives the tab that began it", async ({
  app,
  server,
}) => {
  await server.add({ name: "Build", command: `echo begun; ${until("go")}; echo ended` });
  const tabs = [await app.open()];
  while (tabs.length < 8) tabs.push(await app.newTab());
  await tabs[7].chip("Build").click();
  for (const tab of tabs) await expect(lines(tab.cards)).toHaveText(["begun"]);
  await tabs.pop()?.page.close();
  server.write("go");
  for (const tab of tabs) await expect(lines(tab.cards)).toHaveText(["begun", "ended"]);
});

test("a double click makes one run, and one message", async ({ app, server }) => {
  await server.add({ name: "Quick", command: "true" });
  await server.add({ name: "Review", text: "Review it" });
  await server.add({ name: "Last", command: "true" });
  await app.open();
  await app.chip("Quick").dblclick({ delay: 60 });
  await app.chip("Review").dblclick({ delay: 60 });
  await app.chip("Last").click();
  await expect(app.cards).toHaveText([/Quick/, /Last/]);
  await expect(app.prompts).toHaveCount(1);
});

test("a page that loses its connection says so, then catches up", async ({ app, page, server }) => {
  await server.add({ name: "Build", command: `echo begun; ${until("go")}; echo ended` });
  let isCut = false;
  let socket: WebSocketRoute | undefined;
  await page.routeWebSocket("**/live", (route) =>
    isCut ? route.close() : (socket = route).connectToServer(),
  );
  await app.open();
  const card = await app.run("Build", "running");
  isCut = true;
  await socket?.close();
  await expect(app.offline).toBeVisible();

  server.write("go");
  await expect.poll(() => runs(server)).toMatchObject([{ status: "succeeded" }]);
  await expectStatus(card, "running");
  isCut = false;
  await expect(app.offline).toBeHidden();
  await expectStatus(app.cards, "succeeded");
  await expect(lines(app.cards)).toHaveText(["begun", "ended"]);
});

for (const signal of ["SIGTERM", "SIGKILL"] as const) {
  test(`after ${signal} and a restart, the card says that it was interrupted`, async ({
    app,
    server,
    allowErrors,
  }) => {
    await server.add({ name: "Build", command: `echo begun; ${until("go")}` });
    await app.open();
    const card = await app.run("Build", "running");
    await expect(lines(card)).toHaveText(["begun"]);
    await expect.poll(() => readdirSync(join(server.data, "logs"))).toHaveLength(1);
    await app.composer.fill("my draft");
    allowErrors(socketLost);
    await app.restartServer(signal);

    await expectStatus(app.cards, "interrupted");
    await expect(lines(card)).toHaveText(["begun"]);
    await expect(app.composer).toHaveValue("my draft");
    server.write("go");
    await button(card, "Run again").click();
    await expectStatus(app.cards.nth(1), "succeeded");
  });
}

test("a long transcript opens at its end, and earlier messages can be fetched", async ({
  app,
  page,
  server,
}) => {
  await app.open();
  const notes = Array.from({ length: 130 }, (_, n) => `Note ${n}`);
  for (const text of notes) await server.api("POST", `/sessions/${app.sessionId}/prompt`, { text });
  await app.reload();
  await expect(app.prompts.last()).toBeInViewport();
  const earlier = button(page, "Show earlier messages");
  for (let shown; (shown = await app.prompts.count()) < notes.length;) {
    await earlier.click();
    await expect(app.prompts).not.toHaveCount(shown);
  }
  await expect(app.prompts).toHaveText(notes);
  await expect(earlier).toBeHidden();
});
