import { clickChip, clickUntilChange, load } from "../tools/pages.ts";
import { type Scenario, html } from "./scenario.ts";

const TEXT =
  "The **parser** drops `None` here:\n\n- read the test\n- fix the *cause*\n\n```rust\nlet x = 1;\n```\n";
const BUILD = "seq -f 'Compiling part %g of the project, with a line of the usual length' 2000";

export const session: Scenario = {
  title: "A long session, with a card of 130 KB for every ten messages",
  sizes: [500, 5000],
  unit: "messages",
  async prepare(app, size, page) {
    const { sessionId } = app;
    const path = `/sessions/${sessionId}`;
    const echo = await app.add({ name: "Echo", command: "echo hi" });
    const build = await app.add({ name: "Build", command: BUILD });
    for (let n = 1; n <= size; n++) {
      await app.api("POST", `${path}/prompt`, { text: `Message ${n}. ${TEXT}` });
      if (n % 10 === 0) await app.run(build, { sessionId });
    }
    await app.editDatabase(`UPDATE messages SET body = json_remove(json_set(body, '$.role', 'assistant'), '$.delivery')
                            WHERE body NOT NULL AND id % 2 = 0`);
    const [before, last] = [size / 2, `Message ${size}.`];
    const open = () => load(page, path, "[data-role=assistant]");
    const pageBack = () => open().then(() => clickUntilChange(page, ".earlier", ".entries"));
    const prompt = { session_id: sessionId, text: TEXT };

    return [
      ["Open", "HTML", "flat", html(app, path, last)],
      ["Open", "REST", "flat", app.rest("GET", `${path}/messages`, last)],
      [
        "Page back",
        "REST",
        "flat",
        app.rest("GET", `${path}/messages?before=${before}`, "Message"),
      ],
      [
        "Page back",
        "server function",
        "flat",
        app.rpc("earlier_entries", "Message", { session_id: sessionId, before }),
      ],
      ["Export", "REST", "linear", app.rest("GET", `${path}/export`, last)],
      ["Open", "page", "flat", open],
      ["Page back", "page", "flat", pageBack],
      ["Run", "page", "flat", () => clickChip(page, echo)],
      ["Run", "REST", "flat", app.rest("POST", app.runPath(echo), "succeeded", { sessionId })],
      [
        "Send a prompt",
        "REST",
        "flat",
        app.rest("POST", `${path}/prompt`, "accepted", { text: TEXT }),
      ],
      ["Send a prompt", "server function", "flat", app.rpc("send_prompt", "", prompt)],
      ["Start", "process", "flat", app.restart],
    ];
  },
};
