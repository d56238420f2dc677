// What `scripts/judge-logs` runs.

import { App } from "../tools/app.ts";
import { judgeCauses } from "./causes.ts";
import { readLabelled } from "./labelled.ts";
import { judgeSpeed } from "./speed.ts";

const logs = readLabelled(process.argv[2]);
for (const judge of [judgeCauses, judgeSpeed]) {
  await using app = await new App({ LOG_LEVEL: "warn" }).open();
  await judge(app, logs);
}
