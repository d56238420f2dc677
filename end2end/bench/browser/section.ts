// What a person waits for in the page.

import type { Page } from "@playwright/test";

import { App } from "../tools/app.ts";
import { interleave, median } from "../tools/measure.ts";
import { clickChip, clickUntilChange, launch, load, newPage } from "../tools/pages.ts";
import { COMPARISON, atMost, compare, table } from "../tools/table.ts";
import { longestTask } from "../tools/tasks.ts";
import { PRINT_TICK, TICK } from "../tools/ticks.ts";
import { benchLoading } from "./loading.ts";

export async function benchBrowser(): Promise<void> {
  await using app = await new App().open();
  await using browser = await launch();
  const echo = await app.add({ name: "Echo", command: "echo hi" });
  const ticks = await app.add({
    name: "Ticks",
    command: `for _ in {1..9}; do ${PRINT_TICK}; done`,
  });
  const megabyte = await app.add({ name: "Megabyte", command: "seq 150000" });
  const burst = await app.add({ name: "Burst", command: "seq 2000000" });
  const paced = await app.add({
    name: "Paced",
    command: "for _ in {1..20}; do seq 100000; sleep 0.05; done",
  });

  table(`Browser (Chromium ${browser.version()})`, COMPARISON);
  await benchLoading(browser, app);

  const page = await newPage(browser, app);
  const newChat = async () => load(page, `/sessions/${await app.addSession()}`, ".chip");
  const bare = () => bareRequest(page);
  await newChat();
  const clicks = await interleave([() => clickChip(page, echo), bare], 31);
  compare("Click to finished card in the DOM, `echo hi`", clicks, "a bare request", atMost(9));
  const delays = await interleave([() => lineDelay(page, ticks), bare], 5);
  compare("Printed line to the page", delays, "a bare request", atMost(20));

  const inNewChat = (work: () => Promise<unknown>) => () =>
    newChat().then(() => longestTask(browser, page, work));
  const showMegabyte = async () => {
    await clickChip(page, megabyte);
    await clickUntilChange(page, ".page-turn", ".lines");
  };
  const works = [showMegabyte, ...[burst, paced, echo].map((id) => () => clickChip(page, id))];
  const tasks = await interleave(works.map(inNewChat), 3);
  [
    "showing 1 MB, its end and then its start",
    "while `seq 2000000` streams",
    "with as many lines over a second",
  ].forEach((work, index) =>
    compare(`Longest task ${work}`, [tasks[index], tasks[3]], "for `echo hi`", atMost(50)),
  );
}

/** After the same rest as a click. */
async function bareRequest(page: Page): Promise<number> {
  await page.waitForTimeout(100);
  return page.evaluate(async () => {
    const started = performance.now();
    await (await fetch("/api/v1/health")).text();
    return performance.now() - started;
  });
}

/** The median, over one run, from the shell's clock at a line to the page's clock when that line is in the DOM. */
async function lineDelay(page: Page, actionId: string): Promise<number> {
  const watching = await page.evaluateHandle((tick) => {
    const [before, delays] = [probe.lastCard(), new Map<string, number>()];
    const ended = probe.until(() => {
      const card = probe.lastCard();
      if (card === before) return false;
      for (const [, printed] of card?.textContent.matchAll(tick) ?? []) {
        if (!delays.has(printed))
          delays.set(printed, Date.now() - Math.floor(Number(printed) * 1000));
      }
      return card?.dataset.status === "succeeded";
    });
    return { ended, delays };
  }, TICK);
  await clickChip(page, actionId);
  return median(
    await watching.evaluate(({ ended, delays }) => ended.then(() => [...delays.values()])),
  );
}
