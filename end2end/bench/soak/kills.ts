// The second half of the soak: KILLs among action writes, prompts and runs, and some during the start.

import { setTimeout as sleep } from "node:timers/promises";

import { App, SIGNED_IN } from "../tools/app.ts";
import { Connection, Refusal } from "../tools/connection.ts";
import { type Check, leftovers, none, restingDescriptors, runsKept } from "./checks.ts";
import { ActionLedger, PromptLedger } from "./ledger.ts";
import { Mix, TREE } from "./mix.ts";
import { type Random, pick, seeded } from "./random.ts";

const LONGEST_LIFE_MS = 400;
const SHARE_DURING_START = 0.1;

type Writer = (connection: Connection, random: Random) => Promise<unknown>;

export async function soakKills(kills: number, seed: number): Promise<Check[]> {
  await using app = await new App().open();
  const [mix, descriptorsBefore] = [await Mix.on(app), await restingDescriptors(app)];
  const [actions, prompts] = [new ActionLedger(), new PromptLedger(app.sessionId)];
  const lasting = [
    await app.add({ name: "Lasting", command: TREE }),
    await app.add({ name: "Deaf to TERM", command: `trap '' TERM; ${TREE}` }),
  ];
  const writers: Writer[] = [
    (connection, random) => actions.write(connection, random),
    (connection) => prompts.write(connection),
    (connection, random) => mix.run(connection, app.sessionId, random),
  ];
  const [random, failures] = [seeded(seed, "kills"), [] as string[]];
  let lives = 0;

  for (let kill = 0; kill < kills; kill++, lives++) {
    const { runId } = await app.run(pick(random, lasting), { wait: false });
    mix.acknowledged.set(runId, "interrupted");
    let isKilled = false;
    const writing = writers.map(async (write, index) => {
      const [connection, random] = [
        new Connection(app, SIGNED_IN),
        seeded(seed, `writer ${kill} ${index}`),
      ];
      try {
        while (!isKilled) await write(connection, random);
      } catch (error) {
        if (!isKilled || error instanceof Refusal) failures.push(String(error));
      }
      connection.close();
    });
    await sleep(random() * LONGEST_LIFE_MS);
    isKilled = true;
    await app.stop("SIGKILL");
    await Promise.all(writing);

    if (kill + 1 < kills && random() < SHARE_DURING_START) {
      kill++;
      const starting = startAnywhere(app).catch(() => {});
      await sleep(random() * 30);
      await Promise.all([app.stop("SIGKILL"), starting]);
    }
    await startAnywhere(app);
    await actions.audit(app);
  }

  return [
    none("Writers that failed with no KILL to blame", failures, lives * writers.length),
    actions.check(),
    await prompts.check(app),
    none("Runs with a wrong result", mix.wrong, mix.acknowledged.size),
    ...(await runsKept(app, mix.acknowledged)),
    ...(await leftovers(app, descriptorsBefore)),
  ];
}

/** On any free port: something else may have taken the last one. */
function startAnywhere(app: App): Promise<App> {
  app.url = "";
  return app.start();
}
