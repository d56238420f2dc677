import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";

const folders = (process.env.PATH ?? "").split(delimiter);
const installed = ["chromium", "chromium-browser", "google-chrome"]
  .flatMap((name) => folders.map((folder) => join(folder, name)))
  .find((path) => existsSync(path));

/** The system's Chromium, or else the one that Playwright has downloaded. */
export const launchOptions = { executablePath: process.env.CHROMIUM ?? installed };
