// Every feature through every door, on a small server beside a large one.

import type { Browser } from "@playwright/test";

import { App } from "../tools/app.ts";
import { interleave } from "../tools/measure.ts";
import { launch, newPage } from "../tools/pages.ts";
import { memory } from "../tools/processes.ts";
import { figure, megabytes, ms, ratioAtMost, row, table, times, verdict } from "../tools/table.ts";
import { actions } from "./actions.ts";
import { files } from "./files.ts";
import { history } from "./history.ts";
import { log } from "./log.ts";
import { reply } from "./reply.ts";
import type { Scenario } from "./scenario.ts";
import { session } from "./session.ts";
import { suggestions } from "./suggestions.ts";

export const scenarios = { actions, session, history, log, reply, suggestions, files };

/** Room for noise, in work that should not grow and in work that grows in step with the size. */
const SLACK = 1.5;

export async function benchWide(chosen: Scenario[]): Promise<void> {
  await using browser = await launch();
  for (const scenario of chosen) await benchScenario(browser, scenario);
}

async function benchScenario(browser: Browser, scenario: Scenario): Promise<void> {
  const { title, sizes, unit } = scenario;
  await using small = await new App().open();
  await using large = await new App().open();
  await using smallPage = await newPage(browser, small);
  await using largePage = await newPage(browser, large);
  const smallWorks = await scenario.prepare(small, sizes[0], smallPage, browser);
  const largeWorks = await scenario.prepare(large, sizes[1], largePage, browser);

  table(title, [
    "Work",
    "Door",
    ...sizes.map((size) => `${figure(size)} ${unit}`),
    "Ratio",
    "Target",
    "Result",
  ]);
  const peaks = [0, 0];
  for (const [index, [name, door, growth, sample]] of smallWorks.entries()) {
    const [little, much] = await interleave([sample, largeWorks[index][3]], 51, 300);
    const target = ratioAtMost(growth === "flat" ? SLACK : (SLACK * sizes[1]) / sizes[0]);
    row(
      name,
      door,
      ms(little),
      ms(much),
      times(much / little),
      ...verdict(target, much, much / little),
    );
    // Read after each row, since some restart the server.
    [small, large].forEach(
      (app, side) => (peaks[side] = Math.max(peaks[side], memory(app.pid, "VmHWM"))),
    );
  }
  row("Memory at peak", "process", ...peaks.map(megabytes), times(peaks[1] / peaks[0]), "", "");
}
