// A bad link between the page and the server, for one server function. The live socket stays up.

import type { Page } from "@playwright/test";

/** Holds each request back until the returned function is called. */
export async function stall(page: Page, name: string): Promise<() => void> {
  let release = () => {};
  const released = new Promise<void>((resolve) => (release = resolve));
  await page.route(`**/rpc/${name}`, (route) => released.then(() => route.continue()));
  return release;
}

/** Each request arrives, and its reply does not. */
export async function loseReplies(page: Page, name: string): Promise<void> {
  await page.route(`**/rpc/${name}`, async (route) => {
    await route.fetch();
    await route.abort();
  });
}
