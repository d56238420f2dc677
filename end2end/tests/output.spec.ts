import { AxeBuilder } from "@axe-core/playwright";

import { button, expectStatus, lines, output } from "../support/app.ts";
import { expect, test, until } from "../support/fixtures.ts";

test("carriage returns and cursor-up redraws are applied", async ({ app, server }) => {
  const redraws = String.raw`a: 0%%\nb: 0%%\n\033[2A\033[2Ka: done\n\033[2Kb: done\n`;
  await server.add({
    name: "Progress",
    command: String.raw`printf '1/3\r2/3\r3/3\nok\r\n${redraws}'`,
  });
  await app.open();
  await expect(lines(await app.run("Progress"))).toHaveText(["3/3", "ok", "a: done", "b: done"]);
});

for (const colorScheme of ["light", "dark"] as const) {
  test(`every kind of colour is readable in the ${colorScheme} theme`, async ({
    app,
    page,
    server,
  }) => {
    const basic = [
      30,
      31,
      32,
      33,
      34,
      35,
      36,
      37,
      90,
      93,
      97,
      2,
      7,
      40,
      41,
      43,
      47,
      "30;47",
      "34;44",
      "33;42",
      "2;41",
    ];
    const codes = [
      ...basic,
      "38;5;196",
      "38;5;16",
      "38;5;231",
      "38;2;0;200;0",
      "38;2;255;255;255",
      "48;2;0;0;0",
    ];
    server.write(
      "colours",
      `plain ${codes.map((code) => `\x1b[${code}mc${code}\x1b[0m`).join(" ")}`,
    );
    await server.add({ name: "Colours", command: "cat colours" });
    await page.emulateMedia({ colorScheme });
    await app.open();
    const card = await app.run("Colours");
    await expect(lines(card)).toHaveText(`plain ${codes.map((code) => `c${code}`).join(" ")}`);

    const colourOf = (text: string) =>
      card.getByText(text, { exact: true }).evaluate((span) => getComputedStyle(span).color);
    const [red, green] = [await colourOf("c31"), await colourOf("c32")];
    expect(red).not.toBe(green);
    expect([await colourOf("c38;5;196"), await colourOf("c38;2;0;200;0")]).toEqual([red, green]);
    const { violations, passes } = await new AxeBuilder({ page })
      .include(".lines")
      .withRules("color-contrast")
      .analyze();
    expect(
      violations.flatMap(({ nodes }) => nodes.map((node) => `${node.html} ${node.failureSummary}`)),
    ).toEqual([]);
    expect(passes).toHaveLength(1);
  });
}

test("typing and Stop work in a flood of output, and the page holds little of it", async ({
  app,
  page,
  server,
}) => {
  await server.add({ name: "Flood", command: "while :; do seq 2000000; done" });
  await app.open();
  const card = await app.run("Flood", "running");
  await expect(card.getByText("Truncated")).toBeVisible();
  await app.composer.pressSequentially("still typing");
  await expect(app.composer).toHaveValue("still typing");
  await button(card, "Stop").click();
  await expectStatus(card, "cancelled");
  expect(await page.locator("*").count()).toBeLessThan(5000);
});

test("random bytes, one huge line and an endless escape leave the page usable", async ({
  app,
  server,
}) => {
  const noise = String.raw`head -c 100000 /dev/urandom; head -c 5000000 /dev/zero | tr '\0' x; printf '\033]0;'; seq 9999`;
  await server.add({ name: "Noise", command: noise });
  await server.add({ name: "Greet", command: "echo hello" });
  await app.open();
  await app.run("Noise");
  await app.reload();
  await expect(lines(await app.run("Greet"))).toHaveText(["hello"]);
});

test("output that is scrolled up stays put, and offers a way back to the end", async ({
  app,
  page,
  server,
}) => {
  await server.add({ name: "Count", command: `seq 100; ${until("go")}; seq 101 900` });
  await app.open();
  const card = await app.run("Count", "running");
  const line = (number: number) => output(card).getByText(String(number), { exact: true });
  await expect(line(100)).toBeInViewport();
  await output(card).hover();
  await page.mouse.wheel(0, -400);
  await expect(button(card, "Jump to end")).toBeVisible();
  await expect(line(70)).toBeInViewport();

  server.write("go");
  await expectStatus(card, "succeeded");
  await expect(line(70)).toBeInViewport();
  await button(card, "Jump to end").click();
  await expect(line(900)).toBeInViewport();
});

test("a transcript that is scrolled up stays put while a card grows", async ({
  app,
  page,
  server,
}) => {
  await server.add({ name: "Count", command: `${until("go")}; seq 100` });
  await app.open();
  for (let n = 1; n <= 30; n++)
    await server.api("POST", `/sessions/${app.sessionId}/prompt`, { text: `Note ${n}` });
  const card = await app.run("Count", "running");
  const note = app.prompts.nth(10);
  await note.scrollIntoViewIfNeeded();
  await expect(button(page, "Jump to latest")).toBeVisible();
  const before = await note.boundingBox();

  server.write("go");
  await expectStatus(card, "succeeded");
  expect((await note.boundingBox())?.y).toBeCloseTo(before?.y ?? NaN, -1);
  await button(page, "Jump to latest").click();
  await expect(lines(card).last()).toBeInViewport();
});

test("a long log can be read from its start, and searched", async ({ app, page, server }) => {
  await server.add({
    name: "Long",
    command: "seq 3000; echo Needle one; seq 3000; echo needle two; seq 3000",
  });
  await app.open();
  const card = await app.run("Long");
  await button(card, "Show from the start").click();
  await expect(lines(card).first()).toHaveText("1");
  await expect(lines(card).first()).toBeInViewport();

  await button(card, /^Search the log/).click();
  await expect(card.getByRole("searchbox")).toBeFocused();
  await page.keyboard.type("needle");
  await expect(card.getByRole("status")).toHaveText("1 of 2");
  await expect(output(card).getByText("Needle one")).toBeInViewport();
  await page.keyboard.press("Enter");
  await expect(card.getByRole("status")).toHaveText("2 of 2");
  await expect(output(card).getByText("needle two")).toBeInViewport();
  await page.keyboard.type("less");
  await expect(card.getByRole("status")).toHaveText("No matches");
});

test("a search counts the matches that came before the run's end, and stays in place", async ({
  app,
  server,
}) => {
  await server.add({
    name: "Late",
    command:
      "echo needle one; seq 40; until [ -e go ]; do sleep 0.05; done; seq 40; echo needle two",
  });
  await server.add({ name: "Go", command: "touch go" });
  await app.open();
  await app.chip("Late").click();
  const card = app.cards.first();
  await expect(lines(card).last()).toHaveText("40");
  await button(card, /^Search the log/).click();
  await card.getByRole("searchbox").fill("needle");
  await expect(card.getByRole("status")).toHaveText("1 of 1");
  await app.chip("Go").click();
  await expect(card.getByRole("status")).toHaveText("1 of 2");
  await expect(lines(card).last()).toHaveText("needle two");
  await expect(output(card).getByText("needle one")).toBeInViewport();
  await card.getByRole("searchbox").press("Enter");
  await expect(output(card).getByText("needle two")).toBeInViewport();
});

test("the errors and warnings of common tools are listed, and each can be jumped to", async ({
  app,
  server,
}) => {
  const reports = {
    "src/main.rs:4": "error[E0308]: mismatched types\n --> src/main.rs:4:18",
    "src/app.ts:12":
      "src/app.ts(12,5): error TS2322: Type 'string' is not assignable to type 'number'.",
    "main.c:7": "main.c:7:9: warning: unused variable 'x' [-Wunused-variable]",
    "test_sum.py:3": "E       assert 3 == 4\n\ntest_sum.py:3: AssertionError",
    "/app/index.js:9":
      "/app/index.js\n  9:7  error  'y' is assigned a value but never used  no-unused-vars",
  };
  server.write(
    "log",
    Object.values(reports)
      .map((report) => `${report}\n\n${"compiling\n".repeat(700)}`)
      .join(""),
  );
  await server.add({ name: "Check", command: "cat log; exit 1" });
  await app.open();
  const card = await app.run("Check", "failed");
  await button(card, /^Search the log/).click();
  const found = card.getByRole("list", { name: "Errors and warnings" }).getByRole("listitem");
  await expect(found).toHaveCount(5);
  for (const place of Object.keys(reports)) await expect(found.getByText(place)).toBeAttached();
  await expect(found.last()).toContainText("warning");
  await found.getByText("unused variable").click();
  await expect(output(card).getByText("unused variable")).toBeInViewport();
  await found.getByText("mismatched types").click();
  await expect(output(card).getByText("mismatched types")).toBeInViewport();
});
