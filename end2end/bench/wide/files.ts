import { execFileSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";

import type { Scenario } from "./scenario.ts";

export const files: Scenario = {
  title: "Completing a file's name",
  sizes: [1000, 100_000],
  unit: "files",
  prepare(app, size) {
    execFileSync("git", ["init", "-q", app.project]);
    for (let n = 0; n < size; n++) {
      const folder = join(app.project, `packages/part-${Math.floor(n / 25)}/src/components`);
      mkdirSync(folder, { recursive: true });
      writeFileSync(join(folder, `OrderHistoryRow${n}.test.tsx`), "");
    }
    const complete = (typed: string) =>
      app.rpc("complete_file", "OrderHistoryRow", { project_id: app.projectId, typed });
    return Promise.resolve([
      ["Nothing typed", "server function", "linear", complete("")],
      ["Letters that every file has", "server function", "linear", complete("srcorderrow")],
      ["One file's name", "server function", "linear", complete("Row777.test")],
      [
        "The same",
        "REST",
        "linear",
        app.rest("GET", `/projects/${app.projectId}/files?search=Row777.test`, "Row777"),
      ],
    ]);
  },
};
