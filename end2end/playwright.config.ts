import { defineConfig } from "@playwright/test";

import { launchOptions } from "./support/browser.ts";

export default defineConfig({
  testDir: "tests",
  fullyParallel: true,
  forbidOnly: true,
  workers: 2,
  timeout: 60_000,
  expect: { timeout: 10_000 },
  reporter: "list",
  use: { launchOptions, actionTimeout: 10_000, screenshot: "only-on-failure" },
  projects: [
    { name: "chromium", grepInvert: /@pi/ },
    // Not part of `npm test`, since pi and its newer Node are not installed by default.
    { name: "pi", grep: /@pi/ },
  ],
});
