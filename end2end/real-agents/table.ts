// A reporter that prints the table of docs/agents.md.

import type { Reporter, Suite, TestCase } from "@playwright/test/reporter";

export default class Table implements Reporter {
  private tests: TestCase[] = [];

  onBegin(_: unknown, suite: Suite): void {
    this.tests = suite
      .allTests()
      .filter(({ location }) => location.file.endsWith("every-agent.spec.ts"));
  }

  onEnd(): void {
    const agents = [...new Set(this.tests.map(({ parent }) => parent.title))];
    const rows = [...new Set(this.tests.map(({ title }) => title))].map((title) => {
      const of = (agent: string) =>
        this.tests.find((test) => test.title === title && test.parent.title === agent);
      return [title, ...agents.map((agent) => cell(of(agent)))];
    });
    if (!rows.length) return;
    const lines = [["", ...agents], ["---", ...agents.map(() => "---")], ...rows];
    console.log(lines.map((cells) => `| ${cells.join(" | ")} |`).join("\n"));
  }
}

function cell(test?: TestCase): string {
  const limit = test?.results.at(-1)?.annotations.at(-1)?.description;
  if (test?.outcome() === "unexpected") return "**Fails**";
  return limit ?? (test?.outcome() === "expected" ? "Passes" : "Not run");
}
