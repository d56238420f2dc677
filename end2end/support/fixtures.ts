import { test as base, expect } from "@playwright/test";

import { App } from "./app.ts";
import { Server } from "./server.ts";

export { expect };

/** The lines that Chromium logs by itself, for a test to name when it provokes one. */
export const refused = (status: number) =>
  new RegExp(`^Failed to load resource: .* status of ${status} `);
export const requestLost = /^Failed to load resource: net::ERR_/;
export const socketLost = /^WebSocket connection to '.*\/live' failed/;

interface Fixtures {
  /** The server's settings, for `test.use`. */
  env: Record<string, string>;
  server: Server;
  app: App;
  /** Any other console error or uncaught exception, in any tab, fails the test. */
  allowErrors: (...lines: RegExp[]) => void;
}

export const test = base.extend<Fixtures>({
  env: [{}, { option: true }],

  server: async ({ env }, use) => {
    const server = new Server({ LOG_LEVEL: "warn", ...env });
    try {
      await use(await server.start());
    } finally {
      await server.remove();
    }
  },

  // It depends on the server, so that the pages are judged before the server goes.
  allowErrors: async ({ context, server }, use) => {
    const errors: string[] = [];
    // Typing tells the server so, also while it is down.
    const allowed = [/^Failed to load resource: net::ERR_.*\/rpc\/expect_prompt\)$/];
    context.on("weberror", (thrown) => errors.push(`Uncaught ${thrown.error().stack}`));
    context.on("console", (line) => {
      if (line.type() === "error") errors.push(`${line.text()} (${line.location().url})`);
    });
    await use((...lines) => allowed.push(...lines));
    const unexpected = errors.filter((error) => !allowed.some((line) => line.test(error)));
    expect(unexpected, `console errors at ${server.url}`).toEqual([]);
  },

  // No test has a page without the check above.
  page: async ({ page, allowErrors }, use) => {
    allowErrors();
    await use(page);
  },

  app: async ({ page, server }, use) => {
    await use(new App(page, server));
  },
});

/** Shell text that waits until the test writes this file in the project's folder. */
export const until = (file: string) => `until [ -e ${file} ]; do sleep 0.05; done`;
