// From a red test to a proven fix, with Claude Code and Node's test runner.
// With PICTURE set to a file's path, it also takes the README's picture.

import { join } from "node:path";

import { claude } from "../agents/real-agents.ts";
import { button } from "../support/app.ts";
import { allow, expect, testsOf } from "./fixtures.ts";

const test = testsOf(claude);
test.use({ viewport: { width: 1200, height: 900 }, deviceScaleFactor: 1.5, colorScheme: "dark" });

const BROKEN = "  return sum - percent;";
const WRONG = "  return sum * (percent / 100);";
const RIGHT = "  return sum * (1 - percent / 100);";
const CART = `export function total(items, percent = 0) {
  const sum = items.reduce((sum, item) => sum + item.price, 0);
${BROKEN}
}
`;
const CART_TEST = `import assert from "node:assert/strict";
import test from "node:test";
import { total } from "../src/cart.js";

test("a discount is a percentage", () => assert.equal(total([{ price: 80 }], 25), 60));
`;

test(
  "one click takes a red test to a green verdict",
  { tag: "@claude" },
  async ({ app, server, model, page }) => {
    server.write(
      "package.json",
      JSON.stringify({ type: "module", scripts: { test: "node --test --test-reporter=spec" } }),
    );
    server.write("src/cart.js", CART);
    server.write("test/cart.test.js", CART_TEST);
    server.commit();
    await server.add({ name: "Test", command: "npm test --silent", verify: true });
    await server.add({ name: "Lint", command: "node --check src/cart.js", verify: true });
    await server.add({ name: "Dev", command: "node --watch src/cart.js", longRunning: true });
    await server.add({ name: "Review", text: "Review the changes." });
    const cart = join(server.project, "src/cart.js");
    let secondRequest = "";
    model.script(
      claude.read(cart),
      claude.edit(cart, BROKEN, WRONG),
      "The discount was taken as an amount.",
      ({ body }) => ((secondRequest = body), claude.edit(cart, WRONG, RIGHT)),
      "That gave the discount itself. It is now taken off the sum.",
    );

    await app.open();
    await app.run("Lint");
    await button(await app.run("Test", "failed"), /^Fix this/).click();
    const verdict = app.entries("verdict");
    await expect(async () => {
      await allow(app);
      await expect(verdict).toBeVisible({ timeout: 100 });
    }).toPass({ timeout: 60_000, intervals: [50] });

    await expect(verdict.locator(".good")).toContainText('"Test" passes, after 2 attempts.');
    await expect(verdict.locator(".paper-red")).toHaveText(`-${BROKEN}`);
    await expect(verdict.locator(".paper-green")).toHaveText(`+${RIGHT}`);
    expect(secondRequest).toContain("20 !== 60");
    expect(secondRequest).toContain("Errors still there");
    await expect(app.entries("changes").locator(".card-notice")).toHaveCount(0);
    await expect(app.chip("Test")).toHaveAttribute("data-state", "succeeded");
    await expect(app.chip("Test")).not.toHaveAttribute("data-stale");
    if (process.env.PICTURE) {
      await server.api("PATCH", `/sessions/${app.sessionId}`, { name: "Discounts" });
      await page.locator(".folder").evaluate((folder) => folder.replaceChildren());
      await expect(page.getByRole("heading", { name: "Discounts" })).toBeVisible();
      await page.screenshot({ path: process.env.PICTURE });
    }

    server.write("greeting.txt", "hello\n");
    await expect(app.chip("Test")).toHaveAttribute("title", /greeting.txt has changed/);
    await button(verdict, "Revert").click();
    await expect(button(verdict, "Undo revert")).toBeVisible();
    expect([server.read("src/cart.js"), server.read("greeting.txt")]).toEqual([CART, "hello\n"]);
  },
);
