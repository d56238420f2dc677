// Takes samples and sums them up.

/** Does something once, and gives its figure: milliseconds, unless it says otherwise. */
export type Sample = () => Promise<number>;

export function percentile(values: number[], share: number): number {
  if (values.length === 0) throw new Error("Nothing was measured");
  return values.toSorted((a, b) => a - b)[
    Math.min(values.length - 1, Math.floor(values.length * share))
  ];
}

export const median = (values: number[]) => percentile(values, 0.5);

export async function timed(work: () => Promise<unknown>): Promise<number> {
  const started = performance.now();
  await work();
  return performance.now() - started;
}

/**
 * The median of each. They take turns, in changing order, so that noise hits all alike.
 * One round warms up. Then come three at least, and more up to `rounds` while the budget lasts.
 */
export async function interleave(
  samples: Sample[],
  rounds: number,
  budgetMs = Infinity,
): Promise<number[]> {
  for (const sample of samples) await sample();
  const turns = samples.map((sample) => ({ sample, values: [] as number[] }));
  const deadline = performance.now() + budgetMs;
  for (let round = 0; round < 3 || (round < rounds && performance.now() < deadline); round++) {
    for (const { sample, values } of round % 2 ? turns.toReversed() : turns)
      values.push(await sample());
  }
  return turns.map(({ values }) => median(values));
}
