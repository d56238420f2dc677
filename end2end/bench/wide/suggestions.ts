import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";

import { load } from "../tools/pages.ts";
import type { Scenario } from "./scenario.ts";

const FOUND = ".suggestions:not([hidden]) li";

/** Each package has a folder, and a script, a target and a member in the files at the top. */
function writeMonorepo(root: string, size: number): void {
  const names = Array.from({ length: size }, (_, n) => `part-${n}`);
  for (const name of names) {
    const folder = join(root, "packages", name);
    mkdirSync(folder, { recursive: true });
    writeFileSync(
      join(folder, "package.json"),
      JSON.stringify({ name, scripts: { test: "vitest" } }),
    );
    writeFileSync(join(folder, "Cargo.toml"), `[package]\nname = "${name}"\n`);
  }
  const scripts = Object.fromEntries(names.map((name) => [`test:${name}`, `npm test -w ${name}`]));
  writeFileSync(
    join(root, "package.json"),
    JSON.stringify({ workspaces: ["packages/*"], scripts }),
  );
  writeFileSync(
    join(root, "Makefile"),
    names.map((name) => `build-${name}:\n\tmake -C packages/${name}\n`).join(""),
  );
  const members = JSON.stringify(names.map((name) => `packages/${name}`));
  writeFileSync(join(root, "Cargo.toml"), `[workspace]\nmembers = ${members}\n`);
}

export const suggestions: Scenario = {
  title: "Suggestions in a monorepo",
  sizes: [20, 2000],
  unit: "packages",
  prepare(app, size, page) {
    writeMonorepo(app.project, size);
    const folders = `/folders?path=${encodeURIComponent(join(app.project, "packages"))}`;
    return Promise.resolve([
      [
        "Suggest",
        "REST",
        "linear",
        app.rest("GET", `/projects/${app.projectId}/suggestions`, "test:part-"),
      ],
      [
        "Suggest",
        "server function",
        "linear",
        app.rpc("list_suggestions", "test:part-", { project_id: app.projectId }),
      ],
      [
        "Open a new chat that suggests",
        "page",
        "flat",
        () => load(page, `/sessions/${app.sessionId}`, FOUND),
      ],
      ["Browse its folders", "REST", "linear", app.rest("GET", folders, "part-0")],
    ]);
  },
};
