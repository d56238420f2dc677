import { clickChip, load } from "../tools/pages.ts";
import { type Scenario, type Work, cli, html, mcp } from "./scenario.ts";

/** Real runs, of which all but the first are then copied. */
const REAL = 100;

const fill = (size: number) => `
  CREATE TEMP TABLE copies AS SELECT runs.*, value AS copy FROM generate_series(1, ${Math.ceil(size / REAL) * 2})
    CROSS JOIN runs WHERE number > 1 LIMIT ${size - REAL};
  UPDATE copies SET number = NULL, message_id = NULL, log_bytes = 0, id = id || '-' || copy,
    record = json_set(record, '$.runId', id || '-' || copy);
  ALTER TABLE copies DROP COLUMN copy;
  INSERT INTO runs SELECT * FROM copies;
  SELECT count(*) FROM runs;`;

export const history: Scenario = {
  title: "Many stored runs",
  sizes: [1000, 100_000],
  unit: "runs",
  async prepare(app, size, page) {
    const { projectId, sessionId } = app;
    const add = (name: string, command: string) => app.add({ name, command, agentCanRun: true });
    const echo = await add("Echo", "echo hi");
    const [rare, test, lint] = [
      await add("Rare", "true"),
      await add("Test", "seq 200"),
      await add("Lint", "false"),
    ];
    const { runId } = await app.run(rare);
    for (let n = 1; n < REAL; n++)
      await app.run([echo, test, lint][n % 3], n % 4 ? {} : { sessionId });
    const stored = await app.editDatabase(fill(size));
    if (Number(stored) !== size) throw new Error(`${stored} runs are stored, not ${size}`);

    const [tools, chat, NONE] = [await mcp(app), `/sessions/${sessionId}`, '"runs":[]'];
    const list = (name: string, query: string, expected = "runId"): Work => [
      `List ${name}`,
      "REST",
      "flat",
      app.rest("GET", `/runs?${query}`, expected),
    ];
    return [
      list("the newest", ""),
      list("from the middle", `before=${size / 2}`),
      list("by project", `projectId=${projectId}`),
      list("by session", `sessionId=${sessionId}`),
      list("by action", `actionId=${test}`),
      list("by status", "status=failed"),
      list("by project and a rare action", `projectId=${projectId}&actionId=${rare}`),
      list(
        "by project and a status that none has",
        `projectId=${projectId}&status=cancelled`,
        NONE,
      ),
      list(
        "by an action and a status that it never has",
        `projectId=${projectId}&actionId=${test}&status=failed`,
        NONE,
      ),
      [
        "List by project",
        "server function",
        "flat",
        app.rpc("list_runs", "runId", { filter: { projectId } }),
      ],
      [
        "Trends",
        "server function",
        "flat",
        app.rpc("list_trends", test, { project_id: projectId }),
      ],
      ["Get the oldest", "REST", "flat", app.rest("GET", `/runs/${runId}`, runId)],
      ["Open the chat", "HTML", "flat", html(app, chat, "run-card")],
      ["Run", "REST", "flat", app.rest("POST", app.runPath(echo), "succeeded")],
      ["Run", "MCP", "flat", tools("tools/call", "Succeeded", { name: "echo" })],
      ["Run", "CLI", "flat", cli(app, "run", "Echo")],
      ["Open History", "page", "flat", () => load(page, "/history", ".run-row")],
      ["Open the chat", "page", "flat", () => load(page, chat, ".chip")],
      ["Run", "page", "flat", () => clickChip(page, echo)],
      ["Start", "process", "flat", app.restart],
    ];
  },
};
