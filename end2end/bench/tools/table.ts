// Prints Markdown tables, a row as soon as it is known.

export function figure(value: number): string {
  return value.toLocaleString(
    "en",
    value < 100 ? { maximumSignificantDigits: 3 } : { maximumFractionDigits: 0 },
  );
}

export const ms = (value: number) => `${figure(value)} ms`;
export const times = (ratio: number) => `${figure(ratio)}×`;
export const megabytes = (bytes: number) => `${figure(bytes / 1e6)} MB`;

export function row(...cells: string[]): void {
  console.log(`| ${cells.map((cell) => cell.replaceAll("|", "\\|")).join(" | ")} |`);
}

export function table(title: string, columns: string[]): void {
  console.log(`\n### ${title}\n`);
  row(...columns);
  row(...columns.map(() => "---"));
}

/** A bound on the figure itself, or on its ratio to the baseline. */
export interface Target {
  text: string;
  isMet(value: number, ratio: number): boolean;
}

export const ratioAtMost = (bound: number): Target => ({
  text: `at most ${times(bound)}`,
  isMet: (_, ratio) => ratio <= bound,
});

export const ratioAtLeast = (bound: number): Target => ({
  text: `at least ${times(bound)}`,
  isMet: (_, ratio) => ratio >= bound,
});

export const atMost = (bound: number, unit = ms): Target => ({
  text: `at most ${unit(bound)}`,
  isMet: (value) => value <= bound,
});

export function verdict(target: Target | undefined, value: number, ratio: number): string[] {
  return target ? [target.text, target.isMet(value, ratio) ? "met" : "**missed**"] : ["", ""];
}

export const COMPARISON = ["Work", "Quick Actions", "Baseline", "Ratio", "Target", "Result"];

/** A row under `COMPARISON`. */
export function compare(
  work: string,
  [ours, theirs]: number[],
  baseline: string,
  target?: Target,
  unit = ms,
): void {
  const ratio = ours / theirs;
  const ratioText = Number.isFinite(ratio) ? times(ratio) : "";
  row(work, unit(ours), `${unit(theirs)}, ${baseline}`, ratioText, ...verdict(target, ours, ratio));
}
