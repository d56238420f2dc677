// Loading the chat, beside a static page.

import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";

import type { Browser, Page } from "@playwright/test";

import type { App } from "../tools/app.ts";
import { median } from "../tools/measure.ts";
import { HYDRATED, newPage } from "../tools/pages.ts";
import { atMost, compare, figure } from "../tools/table.ts";

const CHIP = "[role=toolbar] .chip";
const STATIC_PAGE = `<!doctype html><title>Static</title><link rel="icon" href="data:,">
  <body data-hydrated><div role="toolbar"><button class="chip">Test</button></div>`;

const kilobytes = (bytes: number) => `${figure(bytes / 1000)} KB`;

async function visit(page: Page, url: string) {
  await page.goto(url, { waitUntil: "commit" });
  return page.evaluate(
    async (selectors) => {
      const [chips, hydrated] = await Promise.all(
        selectors.map((selector) => probe.arrived[selector]),
      );
      const painted = await new Promise<number>((done) => {
        new PerformanceObserver((list) => {
          list
            .getEntriesByName("first-contentful-paint")
            .forEach(({ startTime }) => done(startTime));
        }).observe({ type: "paint", buffered: true });
      });
      // Time for what is fetched last, such as the icon.
      await new Promise((done) => setTimeout(done, 200));
      const sum = (entries: PerformanceEntry[]) =>
        (entries as PerformanceResourceTiming[]).reduce(
          (total, entry) => total + entry.transferSize,
          0,
        );
      const fetched = performance.getEntriesByType("resource");
      return {
        shown: Math.max(chips, painted),
        hydrated,
        bytes: sum([...performance.getEntriesByType("navigation"), ...fetched]),
        assetBytes: sum(fetched.filter(({ name }) => !/\/(rpc|api)\//.test(name))),
      };
    },
    [CHIP, HYDRATED],
  );
}

async function visitTwice(browser: Browser, app: App, url: string) {
  await using page = await newPage(browser, app, [CHIP, HYDRATED]);
  // Chromium is still busy with a new tab's processes when it hands the tab over.
  await page.waitForTimeout(300);
  return { cold: await visit(page, url), warm: await visit(page, url) };
}

type Visits = Awaited<ReturnType<typeof visitTwice>>;

export async function benchLoading(browser: Browser, app: App): Promise<void> {
  const server = createServer((_, response) =>
    response.setHeader("content-type", "text/html").end(STATIC_PAGE),
  );
  await once(server.listen(0, "127.0.0.1").unref(), "listening");
  const urls = [
    `/sessions/${app.sessionId}`,
    `http://127.0.0.1:${(server.address() as AddressInfo).port}/`,
  ];
  const visits: Visits[][] = [[], []];
  for (let round = 0; round < 7; round++) {
    for (const side of round % 2 ? [1, 0] : [0, 1])
      visits[side].push(await visitTwice(browser, app, urls[side]));
  }
  server.close();

  const of = (pick: (visits: Visits) => number) => visits.map((side) => median(side.map(pick)));
  const [bytes, assetBytes] = [of(({ cold }) => cold.bytes), of(({ warm }) => warm.assetBytes)];
  const [shown, shownAgain] = [of(({ cold }) => cold.shown), of(({ warm }) => warm.shown)];
  const [[hydrated], [hydratedAgain]] = [
    of(({ cold }) => cold.hydrated),
    of(({ warm }) => warm.hydrated),
  ];
  compare(
    "First page load, compressed",
    bytes,
    "a static page",
    atMost(700_000, kilobytes),
    kilobytes,
  );
  compare(
    "Assets fetched on the second load",
    assetBytes,
    "a static page",
    atMost(0, kilobytes),
    kilobytes,
  );
  compare("Cold load until chips show", shown, "a static page shows", atMost(120));
  compare("Cold load until hydrated", [hydrated, shown[1]], "a static page shows", atMost(300));
  compare("Second load until hydrated", [hydratedAgain, shownAgain[1]], "a static page shows");
}
