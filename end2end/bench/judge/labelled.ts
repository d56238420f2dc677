// A folder of logs, with an `index.json` that gives the lines of each one's cause.

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";

export interface Labelled {
  file: string;
  log: Buffer;
  /** The log of a passing run of the same command. */
  passing?: Buffer;
  expected: string[];
}

export function readLabelled(folder: string): Labelled[] {
  const read = (file: string) => {
    const bytes = readFileSync(join(folder, file));
    return file.endsWith(".gz") ? gunzipSync(bytes) : bytes;
  };
  const index = JSON.parse(read("index.json").toString()) as {
    file: string;
    passing?: string;
    expected: string[];
  }[];
  return index.map(({ file, passing, expected }) => {
    if (!expected.some((line) => line.trim())) throw new Error(`${file} has no expected line`);
    return { file, expected, log: read(file), passing: passing ? read(passing) : undefined };
  });
}
