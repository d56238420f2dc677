import { clickChip, load } from "../tools/pages.ts";
import { type Scenario, cli, html, mcp } from "./scenario.ts";

const SETTINGS = "/settings/quick-actions";

export const actions: Scenario = {
  title: "Many actions",
  sizes: [20, 2000],
  unit: "actions",
  async prepare(app, size, page) {
    const others = Array.from({ length: size - 1 }, (_, n) => ({
      id: `action-${n}`,
      name: `Action ${n}`,
      ...(n % 4
        ? { command: `npm run check --workspace packages/part-${n}`, agentCanRun: true }
        : { text: `Review part ${n}, and list what could break. `.repeat(5) }),
    }));
    await app.api("POST", "/toolbox", [
      { id: "echo", name: "Echo", command: "echo hi", agentCanRun: true },
      ...others,
    ]);
    const [tools, chat, ids] = [
      await mcp(app),
      `/sessions/${app.sessionId}`,
      others.map(({ id }) => id),
    ];
    const last = `action-${size - 2}`;

    // Every write changes something, and leaves the size as it was.
    let edits = 0;
    const patch = () => ({ name: `Edit ${++edits}` });
    const order = () => ({ ids: ["echo", ...ids.reverse()] });
    const draft = { name: "New", command: "true" };
    const create = (path: string, body: object) => async () => {
      const { ms, text } = await app.connection.send("POST", path, body);
      await app.api("DELETE", `/quick-actions/${(JSON.parse(text) as { id: string }).id}`);
      return ms;
    };
    const remove = async () => app.rest("DELETE", `/quick-actions/${await app.add(draft)}`, "")();

    return [
      ["List", "REST", "linear", app.rest("GET", "/quick-actions", last)],
      ["List", "MCP", "linear", tools("tools/list", `part-${size - 2}`)],
      ["List", "CLI", "linear", cli(app, "list")],
      ["Get one", "REST", "flat", app.rest("GET", `/quick-actions/${last}`, last)],
      ["Run", "REST", "flat", app.rest("POST", app.runPath("echo"), "succeeded")],
      ["Run", "MCP", "flat", tools("tools/call", "Succeeded", { name: "echo" })],
      ["Run", "CLI", "flat", cli(app, "run", "Echo")],
      ["Create", "REST", "linear", create("/api/v1/quick-actions", draft)],
      ["Create", "server function", "linear", create("/rpc/create_action", { fields: draft })],
      [
        "Update",
        "REST",
        "linear",
        () => app.rest("PUT", `/quick-actions/${last}`, "Edit", patch())(),
      ],
      [
        "Update",
        "server function",
        "linear",
        () => app.rpc("update_action", "Edit", { id: last, patch: patch() })(),
      ],
      ["Delete", "REST", "linear", remove],
      ["Reorder", "REST", "linear", () => app.rest("PUT", "/quick-actions/order", last, order())()],
      ["Reorder", "server function", "linear", () => app.rpc("reorder_actions", "", order())()],
      ["Export", "REST", "linear", app.rest("GET", "/toolbox", last)],
      ["Check the file", "CLI", "linear", cli(app, "check")],
      ["Open the chat", "HTML", "flat", html(app, chat, 'role="toolbar"')],
      ["Open Settings", "HTML", "linear", html(app, SETTINGS, "action-row")],
      ["Open Settings", "page", "linear", () => load(page, SETTINGS, ".action-row")],
      ["Open the chat", "page", "flat", () => load(page, chat, ".chip")],
      ["Run", "page", "flat", () => clickChip(page, "echo")],
      ["Start", "process", "linear", app.restart],
    ];
  },
};
