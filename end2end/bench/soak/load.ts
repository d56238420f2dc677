// The first half of the soak: mixed runs before live clients, in ten equal parts.

import { App, SIGNED_IN } from "../tools/app.ts";
import { Connection } from "../tools/connection.ts";
import { median, percentile } from "../tools/measure.ts";
import { memory } from "../tools/processes.ts";
import { figure, megabytes, ms, row, table } from "../tools/table.ts";
import { gatherAudience } from "./audience.ts";
import { type Check, leftovers, none, restingDescriptors, runsKept } from "./checks.ts";
import { Mix } from "./mix.ts";
import { seeded } from "./random.ts";

const WORKERS = 4;
/** Spread out, so that a drift of the machine is not taken for the effect of stalled clients. */
const TENTHS_WITHOUT_STALLED = [2, 5, 8];
const TIMES = {
  quick: "Quick run",
  socketDelays: "Line to a WebSocket",
  streamDelays: "Line to an event stream",
};

type Audience = Awaited<ReturnType<typeof gatherAudience>>;
type Tenth = ReturnType<Audience["take"]> & { quick: number[]; anonymous: number };

const timeKeys = Object.keys(TIMES) as (keyof typeof TIMES)[];

export async function soakLoad(runs: number, seed: number): Promise<Check[]> {
  await using app = await new App().open();
  const [mix, descriptorsBefore] = [await Mix.on(app), await restingDescriptors(app)];
  const sessions: string[] = [];
  while (sessions.length < WORKERS) sessions.push(await app.addSession());
  const audience = await gatherAudience(app, sessions);

  const heads = Object.values(TIMES).map((name) => `${name}: median, p99`);
  table(`${figure(runs)} mixed runs, ${WORKERS} at a time`, [
    "Tenth",
    "Clients",
    ...heads,
    "VmRSS",
    "Median RssAnon",
  ]);
  const tenths: Tenth[] = [];
  for (let number = 1, begun = 0; number <= 10; number++) {
    await audience.setStalled(!TENTHS_WITHOUT_STALLED.includes(number));
    const quick: number[] = [];
    // Sampled all along: a single reading depends on which runs are in flight.
    const anonymous: number[] = [];
    const work = async (sessionId: string, index: number) => {
      const [connection, random] = [
        new Connection(app, SIGNED_IN),
        seeded(seed, `load ${number} ${index}`),
      ];
      while (begun < (runs * number) / 10) {
        begun++;
        const started = performance.now();
        if ((await mix.run(connection, sessionId, random)) === "quick")
          quick.push(performance.now() - started);
        anonymous.push(memory(app.pid, "RssAnon"));
      }
      connection.close();
    };
    await Promise.all(sessions.map(work));
    const tenth = { ...audience.take(), quick, anonymous: median(anonymous) };
    tenths.push(tenth);
    const clients = `${tenth.healthy} reading, ${tenth.stalled} stalled`;
    const sizes = [memory(app.pid, "VmRSS"), tenth.anonymous].map(megabytes);
    row(String(number), clients, ...timeKeys.map((key) => spread(tenth[key])), ...sizes);
  }
  await audience.leave();

  return [
    none("Runs with a wrong result", mix.wrong, mix.acknowledged.size),
    ...(await runsKept(app, mix.acknowledged)),
    ...(await leftovers(app, descriptorsBefore)),
    memoryIsFlat(tenths),
    ...stallingIsHarmless(tenths),
  ];
}

const spread = (values: number[]) =>
  values.length ? `${ms(median(values))}, ${ms(percentile(values, 0.99))}` : "";

/** The first tenths are left out: caches fill there. */
function memoryIsFlat(tenths: Tenth[]): Check {
  const [early, late] = [tenths.slice(2, 5), tenths.slice(7)].map((part) =>
    median(part.map((one) => one.anonymous)),
  );
  const found = `${megabytes(early)} in tenths 3 to 5, ${megabytes(late)} in 8 to 10`;
  return ["RssAnon grows by at most 10% + 2 MB", found, late <= early * 1.1 + 2e6];
}

function stallingIsHarmless(tenths: Tenth[]): Check[] {
  const sides = [
    tenths.filter((tenth) => tenth.stalled > 0),
    tenths.filter((tenth) => tenth.stalled === 0),
  ];
  const slowdowns = timeKeys.map((key): Check => {
    const [stalled, free] = sides.map((side) => median(side.flatMap((tenth) => tenth[key])));
    const found = `${ms(stalled)} with stalled clients, ${ms(free)} without`;
    return [`${TIMES[key]} slows by at most 50% + 2 ms`, found, stalled <= free * 1.5 + 2];
  });
  const most = (key: "silent" | "backedUp" | "stalled") =>
    Math.max(...tenths.map((tenth) => tenth[key]));
  return [
    [
      "Reading clients dropped, or silent for a tenth",
      String(most("silent")),
      most("silent") === 0,
    ],
    [
      "Stalled clients that did back up",
      `${most("backedUp")} of ${most("stalled")}`,
      most("backedUp") > 0,
    ],
    ...slowdowns,
  ];
}
