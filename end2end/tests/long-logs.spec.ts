import { AxeBuilder } from "@axe-core/playwright";
import type { Locator } from "@playwright/test";

import { button, expectStatus, lines, output } from "../support/app.ts";
import { expect, requestLost, socketLost, test, until } from "../support/fixtures.ts";
import { stall } from "../support/link.ts";

/** The number of the line at the top of the box, or 0 where that is blank. */
const topLine = (card: Locator) =>
  output(card).evaluate(async (box) => {
    // The page learns of a wheel's scroll with its next frame, which an idle one may put off.
    await new Promise(requestAnimationFrame);
    const { left, top } = box.getBoundingClientRect();
    const line = document.elementFromPoint(left + 20, top + 2)?.closest("[data-line]");
    return Number(line?.getAttribute("data-line"));
  });
const numbered = (card: Locator, line: number) => output(card).locator(`[data-line="${line}"]`);
const search = async (card: Locator, text: string) => {
  await button(card, /^Search the log/).click();
  await card.getByRole("searchbox").fill(text);
};

test("the wheel goes through a whole log and skips no line, also where lines wrap", async ({
  app,
  page,
  server,
}) => {
  const line = (index: number) => `${index + 1} ${"word ".repeat(index % 7 ? 1 : 60)}\n`;
  server.write("log", Array.from({ length: 900 }, (_, index) => line(index)).join(""));
  await server.add({ name: "Long", command: "cat log" });
  await app.open();
  const card = await app.run("Long");
  await output(card).hover();
  let top = 890;
  while (top > 1) {
    await page.mouse.wheel(0, -280);
    await expect
      .poll(async () => (await topLine(card)) || Infinity, { intervals: [20] })
      .toBeLessThan(top);
    const next = await topLine(card);
    expect(top - next).toBeLessThan(26);
    top = next;
  }
  await expect(lines(card).first()).toHaveText(line(0));
  expect(await lines(card).count()).toBeLessThanOrEqual(400);
  await button(card, "Jump to end").click();
  await expect(lines(card).last()).toHaveText(line(899));
  await expect(lines(card).last()).toBeInViewport();
  await output(card).hover();
  await page.mouse.wheel(0, -600);
  await expect(numbered(card, 870)).toBeAttached();
  await expect(button(card, "Jump to end")).toBeVisible();
  expect(await topLine(card)).toBeLessThan(870);
  await page.mouse.wheel(0, 1000);
  await expect(button(card, "Jump to end")).toBeHidden();
});

test("the scroll bar, Home and End reach any part of a million lines", async ({
  app,
  page,
  server,
}) => {
  await server.add({ name: "Long", command: "seq 1000000" });
  await app.open();
  const card = await app.run("Long");
  await output(card).press("Home");
  await expect(numbered(card, 1)).toBeInViewport();
  await output(card).evaluate((box) => (box.scrollTop = -box.scrollHeight / 2));
  await expect.poll(async () => Math.abs((await topLine(card)) - 500_000)).toBeLessThan(2000);
  const top = await topLine(card);
  await expect(numbered(card, top)).toHaveText(String(top));

  await button(card, "Fill the window").click();
  await expect(numbered(app.dialog, top + 25)).toBeInViewport();
  await output(app.dialog).press("End");
  await expect(numbered(app.dialog, 1_000_000)).toBeInViewport();
  expect((await new AxeBuilder({ page }).include("dialog").analyze()).violations).toEqual([]);
  await page.keyboard.press("Escape");
  await expect(button(card, "Fill the window")).toBeFocused();
  expect(await topLine(card)).toBe(top);
});

test("a log that is read from its start grows meanwhile, and so do its matches and errors", async ({
  app,
  server,
}) => {
  const more = (name: string) => `${until(name)}; seq 600; echo '${name}.c:1:1: error: late'`;
  await server.add({ name: "Build", command: `seq 600; ${more("one")}; ${more("two")}; exit 1` });
  await app.open();
  const card = await app.run("Build", "running");
  await button(card, "Show from the start").click();
  await expect(numbered(card, 1)).toBeInViewport();
  await search(card, "late");
  await expect(card.getByRole("status")).toHaveText("No matches");
  await expect(numbered(card, 1)).toBeInViewport();
  const errors = card.getByRole("list", { name: "Errors and warnings" }).getByRole("listitem");

  server.write("one");
  await expect(card.getByRole("status")).toHaveText("1 of 1");
  await expect(errors).toHaveCount(1);
  server.write("two");
  await expectStatus(card, "failed");
  await expect(card.getByRole("status")).toHaveText("1 of 2");
  await expect(errors).toHaveCount(2);
  await output(card).evaluate((box) => (box.scrollTop = 0));
  await expect(numbered(card, 1802)).toBeInViewport();
});

test("each of thousands of matches can be gone to, also deep in a long line", async ({
  app,
  server,
}) => {
  const deep = `${"x ".repeat(20_000)}hit${"y ".repeat(20_000)}hit${"z ".repeat(20_000)}`;
  server.write("log", `${"a hit\n".repeat(4450)}${deep}\n${"end\n".repeat(50)}`);
  await server.add({ name: "Long", command: "cat log" });
  await app.open();
  const card = await app.run("Long");
  await search(card, "HIT");
  await expect(card.getByRole("status")).toHaveText("1 of 4,452");
  const current = output(card).locator(".current");
  for (const [status, before] of [
    ["4,452", "y "],
    ["4,451", "x "],
    ["4,450", "a "],
  ]) {
    await card.getByRole("searchbox").press("Shift+Enter");
    await expect(card.getByRole("status")).toHaveText(`${status} of 4,452`);
    await expect
      .poll(() => current.evaluate((match) => match.previousSibling?.textContent?.slice(-2)))
      .toBe(before);
    await expect(current).toBeInViewport();
  }
});

test("a selection outlives the next page of lines", async ({ app, page, server }) => {
  await server.add({ name: "Long", command: "seq 3000" });
  await app.open();
  const card = await app.run("Long");
  await button(card, "Show from the start").click();
  await numbered(card, 150).selectText();
  await numbered(card, 240).scrollIntoViewIfNeeded();
  await expect(numbered(card, 400)).toBeAttached();
  expect(await page.evaluate(() => getSelection()?.toString().trim())).toBe("150");
});

test("a place far from the page is kept while its lines are late and the log grows", async ({
  app,
  page,
  server,
}) => {
  await server.add({ name: "Long", command: `seq 5000; ${until("go")}; seq 5001 9000; sleep 60` });
  await app.open();
  const card = await app.run("Long", "running");
  await button(card, "Show from the start").click();
  await expect(numbered(card, 1)).toBeInViewport();
  const release = await stall(page, "read_log");
  await page.waitForRequest("**/rpc/read_log");
  await output(card).evaluate((box) => (box.scrollTop = -box.scrollHeight / 2));
  server.write("go");
  const path = `/runs/${await card.getAttribute("data-run")}/lines?limit=1`;
  await expect.poll(() => server.api("GET", path)).toMatchObject({ lineCount: 9000 });
  release();
  await expect.poll(async () => Math.abs((await topLine(card)) - 2500)).toBeLessThan(100);
});

test("the scroll bar keeps its length as pages come and go, so a drag is not lost", async ({
  app,
  server,
}) => {
  server.write("log", `short\n${"a long line ".repeat(30)}\n`.repeat(20_000));
  await server.add({ name: "Long", command: "cat log" });
  await app.open();
  const card = await app.run("Long");
  await button(card, "Show from the start").click();
  await expect(numbered(card, 1)).toBeInViewport();
  const heights = new Set();
  for (const share of [0.8, 0.6, 0.3]) {
    await output(card).evaluate((box, share) => (box.scrollTop = -box.scrollHeight * share), share);
    await expect
      .poll(async () => Math.abs((await topLine(card)) - 40_000 * (1 - share)))
      .toBeLessThan(1000);
    heights.add(await output(card).evaluate((box) => box.scrollHeight));
  }
  expect(heights.size).toBe(1);
});

test("lines that were scrolled to while the server was down come when it is back", async ({
  allowErrors,
  app,
  server,
}) => {
  allowErrors(requestLost, socketLost);
  await server.add({ name: "Long", command: "seq 5000" });
  await app.open();
  const card = await app.run("Long");
  await button(card, "Show from the start").click();
  await expect(numbered(card, 1)).toBeInViewport();
  await server.stop();
  await output(card).evaluate((box) => (box.scrollTop = -box.scrollHeight / 2));
  await expect(app.offline).toBeVisible();
  await server.start();
  await expect(numbered(card, 2500)).toBeAttached();
});
