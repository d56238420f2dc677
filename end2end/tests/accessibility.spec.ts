import { join } from "node:path";

import { AxeBuilder } from "@axe-core/playwright";
import type { Page } from "@playwright/test";

import { attach, scriptedAgent } from "../support/agent.ts";
import { type App, button } from "../support/app.ts";
import { expect, refused, socketLost, test } from "../support/fixtures.ts";

const LONG = "W".repeat(200);
const REPLY = `say # Title\n\nA [link](https://example.com/${LONG}) and \`code\`.\n\n\`\`\`\n${LONG}\n\`\`\`\n\n| a | b |\n|---|---|\n| ${LONG} | 2 |`;
const INPUTS = [
  { name: "who", label: LONG, type: "text", required: true },
  { name: "loud", type: "boolean" },
  { name: "where", type: "choice", choices: ["here", LONG] },
];

/** What reaches past the side of the screen, unless it is in a box meant to scroll or cut it. */
function overflowing(page: Page) {
  return page.evaluate(() => {
    const frames = document.querySelectorAll(
      "html, main, .page, .transcript, dialog, .dialog-body, .toolbar, .card",
    );
    const wide = [...frames].filter((frame) => frame.scrollWidth > frame.clientWidth + 1);
    const controls = [
      ...document.querySelectorAll("main :is(button, input, select, textarea, .toast)"),
    ];
    const outside = controls.filter(
      (control) => control.getBoundingClientRect().right > innerWidth + 1,
    );
    return [...wide, ...outside].map((element) => element.outerHTML.slice(0, 100));
  });
}

async function violations(page: Page) {
  const { violations } = await new AxeBuilder({ page })
    .options({ resultTypes: ["violations"] })
    .setLegacyMode()
    .analyze();
  return violations.flatMap(({ id, nodes }) =>
    nodes.map((node) => `${id}: ${node.html.slice(0, 150)} ${node.failureSummary}`),
  );
}

/** Runs axe in both themes, and looks for overflow on a phone. */
async function audit(page: Page, state: string) {
  const desktop = page.viewportSize() ?? { width: 0, height: 0 };
  for (const colorScheme of ["dark", "light"] as const) {
    await page.emulateMedia({ colorScheme });
    expect.soft(await violations(page), `${state}, ${colorScheme}`).toEqual([]);
  }
  await page.setViewportSize({ width: 360, height: 740 });
  expect.soft(await overflowing(page), `${state} overflows at 360 px`).toEqual([]);
  await page.setViewportSize(desktop);
}

async function auditDialog({ page, dialog }: App, opener: string | RegExp) {
  await button(page, opener).first().click();
  await expect(dialog).toBeVisible();
  await expect(dialog.locator("li, pre, input, p").first()).toBeVisible();
  await audit(page, `the dialog of ${opener}`);
  await page.keyboard.press("Escape");
}

// Tall, so that all of a page is in view, and still, so that no colour is caught while it fades.
test.use({ viewport: { width: 1280, height: 1600 }, contextOptions: { reducedMotion: "reduce" } });

test.beforeEach(async ({ server }) => {
  server.write(
    "package.json",
    JSON.stringify({ scripts: { test: `jest ${LONG}`, [LONG]: "vite" } }),
  );
  await server.api("POST", "/projects", { name: LONG, path: server.home });
});

async function addActions({ server }: App) {
  await server.add({
    name: LONG,
    command: `echo ${LONG}; seq 99; echo 'a.c:1:2: error: no' >&2; exit 1`,
    shortcut: "Alt+G",
  });
  await server.add({ name: "Passes", command: "echo fine", agentCanRun: true });
  await server.add({
    name: "Serve",
    command: `echo http://localhost:5173/${LONG}; sleep 300`,
    longRunning: true,
  });
  await server.add({ name: "Greet", command: "true", inputs: INPUTS, confirm: true });
  await server.add({ name: "Review", text: `Review {{who}} ${LONG}`, inputs: INPUTS });
  await server.add({ name: "Off", text: "Off", enabled: false });
}

test("the sign-in page and the empty pages", async ({ app, page, server, allowErrors }) => {
  allowErrors(refused(401), refused(404));
  await page.goto(server.url);
  await page.getByLabel("Key or password").fill("wrong");
  await page.keyboard.press("Enter");
  await expect(page.getByRole("alert")).toBeVisible();
  await audit(page, "sign-in");
  for (const [path, text] of Object.entries({
    "/": "Make your first chips",
    "/settings/quick-actions": "No actions yet",
    "/history": "No runs",
    "/sessions/gone": "no such session",
    "/nowhere": "no such page",
  })) {
    await app.open(path);
    await expect(page.getByText(text)).toBeVisible();
    await audit(page, path);
  }
});

test("a chat with every kind of entry", async ({ app, page, server, allowErrors }) => {
  await addActions(app);
  await attach(server, scriptedAgent());
  await app.open();
  await app.ask(REPLY);
  await app.ask("work");
  await page.getByText("Thinking").click();
  await app.send("error");
  await expect(app.entries("notice")).toBeVisible();
  await app.send("ask");
  await app.send(LONG);
  await expect(app.entries("permission")).toBeVisible();
  await audit(page, "the agent's work");

  await app.newSession();
  await app.run("Passes");
  await app.run("Serve", "running");
  const failed = await app.run(LONG, "failed");
  await button(failed, /^Search the log/).click();
  await failed.getByRole("searchbox").fill("error");
  await expect(failed.getByRole("status")).toHaveText("1 of 1");
  await app.composer.fill("/");
  await audit(page, "cards and the slash list");
  allowErrors(socketLost);
  await server.stop();
  await expect(app.offline).toBeVisible();
  await audit(page, "offline");
});

test("the dialogs of the chat", async ({ app, page }) => {
  await addActions(app);
  await app.open();
  await app.send(LONG);
  await app.run(LONG, "failed");
  for (const opener of [
    "Greet",
    "Review",
    "Digest",
    "Add a chip",
    "Rename session",
    "Delete session",
    "Add project",
    /^Open the palette/,
  ]) {
    await auditDialog(app, opener);
  }
  await page.setViewportSize({ width: 360, height: 740 });
  await auditDialog(app, /^\d+ more$/);
  await button(page, "Show sessions").click();
  await expect(app.sidebar).toBeInViewport({ ratio: 1 });
  await audit(page, "the sidebar on a phone");
});

test("settings and history", async ({ app, page, server }) => {
  await addActions(app);
  await app.open();
  await app.run("Passes");
  await app.run(LONG, "failed");
  await app.follow("History");
  await button(page, /Failed/).click();
  await expect(app.cards).toBeVisible();
  await audit(page, "history");

  await app.follow("Settings");
  await button(page, "Delete Passes").click();
  await expect(app.toast).toBeVisible();
  await audit(page, "the actions");
  const buffer = Buffer.from(
    JSON.stringify([{ id: "new", name: LONG, command: LONG }, { id: "bad" }]),
  );
  await page
    .getByLabel("File to import")
    .setInputFiles({ name: "toolbox.json", mimeType: "application/json", buffer });
  await expect(app.dialog).toBeVisible();
  await audit(page, "import");
  await page.keyboard.press("Escape");

  await app.edit("Greet");
  await app.field("Name").clear();
  await button(page, "Save").click();
  await audit(page, "the editor");
  await button(page, "Cancel").click();

  const file = join(server.data, "quick-actions.json");
  server.write(file, JSON.stringify([{ id: LONG }, { id: "a", name: "A", text: "a", [LONG]: 1 }]));
  await expect(page.getByText("Problems in")).toBeVisible();
  server.write(file, "[");
  await expect(page.getByText("cannot be read")).toBeVisible();
  await audit(page, "the file's problems");
  await app.follow("Agent");
  await expect(page.getByText("Known agents")).toBeVisible();
  await audit(page, "the agent's settings");
  await app.follow("Project");
  await expect(page.getByRole("heading", { name: "PATH" })).toBeVisible();
  await audit(page, "the project's settings");
});

test("nothing moves for someone who asks for reduced motion", async ({ app, page, server }) => {
  const moving = () =>
    page.evaluate(
      () => document.getAnimations().filter(({ playState }) => playState === "running").length,
    );
  await server.add({ name: "Wait", command: "sleep 300" });
  await app.open();
  await app.run("Wait", "running");
  await expect.poll(moving).toBe(0);
  await page.emulateMedia({ reducedMotion: "no-preference" });
  await expect.poll(moving).toBeGreaterThan(0);
});

test("the API reference", async ({ app, page, server }) => {
  await app.open();
  await page.goto(`${server.url}/api/docs`);
  await expect(page.locator(".opblock").first()).toBeVisible();
  for (const colorScheme of ["dark", "light"] as const) {
    await page.emulateMedia({ colorScheme });
    expect(await violations(page)).toEqual([]);
  }
});
