import { createHash } from "node:crypto";

/** Gives numbers from 0 up to 1. */
export type Random = () => number;

/** Each user of a seed has a sequence of its own, so that their timing does not change their choices. */
export function seeded(seed: number, user: string): Random {
  let count = 0;
  return () =>
    createHash("sha256").update(`${seed} ${user} ${count++}`).digest().readUInt32BE() / 2 ** 32;
}

export const pick = <Item>(random: Random, items: Item[]): Item =>
  items[Math.floor(random() * items.length)];
