import { defineConfig } from "@playwright/test";

import { launchOptions } from "./support/browser.ts";

export default defineConfig({
  fullyParallel: true,
  forbidOnly: true,
  workers: 2,
  timeout: 60_000,
  expect: { timeout: 10_000 },
  reporter: "list",
  use: { launchOptions, actionTimeout: 10_000, screenshot: "only-on-failure" },
  projects: [
    { name: "chromium", testDir: "tests" },
    // `./scripts/test-agents` installs what these need.
    { name: "agents", testDir: "real-agents", timeout: 120_000 },
  ],
});
