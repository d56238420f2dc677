// Opens pages with the probe in them, and times what every section does there.

import { type Browser, type Page, chromium } from "@playwright/test";

import { launchOptions } from "../../support/browser.ts";
import { KEY } from "../../support/server.ts";
import type { App } from "./app.ts";
import { installProbe } from "./probe.ts";

export const HYDRATED = "body[data-hydrated]";

export const launch = () => chromium.launch(launchOptions);

/** A signed-in page with an empty cache. It notes when each of the selectors first matches. */
export async function newPage(browser: Browser, app: App, selectors = [HYDRATED]): Promise<Page> {
  const page = await browser.newPage({ baseURL: app.url });
  await page.request.get(`/?token=${KEY}`, { maxRedirects: 0 });
  await page.addInitScript(`(${installProbe.toString()})(${JSON.stringify(selectors)})`);
  return page;
}

/** From the start of the navigation until the page is hydrated and has what `content` selects. */
export async function load(page: Page, path: string, content: string): Promise<number> {
  await page.goto(path, { waitUntil: "commit" });
  return page.evaluate(
    async ([hydrated, content]) => {
      const at = await probe.arrived[hydrated];
      return document.querySelector(content)
        ? at
        : probe.until(() => document.querySelector(content));
    },
    [HYDRATED, content],
  );
}

/** From a click on a chip until its card is in the DOM as succeeded. */
export async function clickChip(page: Page, actionId: string): Promise<number> {
  // A person's clicks find the server and the page at rest.
  await page.waitForTimeout(100);
  return page.evaluate(async (actionId) => {
    const [before, started] = [probe.lastCard()?.dataset.run, performance.now()];
    probe.click(`.chip[value="${actionId}"]`);
    const isDone = (card?: DOMStringMap) => card?.run !== before && card?.status === "succeeded";
    return (await probe.until(() => isDone(probe.lastCard()?.dataset))) - started;
  }, actionId);
}

/** From a click until the text of what `changing` selects is another. */
export function clickUntilChange(page: Page, button: string, changing: string): Promise<number> {
  return page.evaluate(
    async ([button, changing]) => {
      const text = () => document.querySelector(changing)?.textContent;
      const [before, started] = [text(), performance.now()];
      probe.click(button);
      return (await probe.until(() => text() && text() !== before)) - started;
    },
    [button, changing],
  );
}
