import { resolve } from "node:path";

import { load } from "../tools/pages.ts";
import { longestTask } from "../tools/tasks.ts";
import { type Scenario, html } from "./scenario.ts";

const AGENT = resolve(import.meta.dirname, "../../agents/scripted-agent.mjs");
const END = "The end.";

export const reply: Scenario = {
  title: "A long streamed reply",
  sizes: [50, 500],
  unit: "KB",
  async prepare(app, size, page, browser) {
    await app.api("PUT", "/agent", { command: `"${process.execPath}" "${AGENT}"` });
    const path = `/sessions/${app.sessionId}`;

    /** From the prompt until the page holds one more whole reply. */
    const converse = (text: string, ending: string) =>
      page.evaluate(
        async ([path, text, ending]) => {
          const last = () => [...document.querySelectorAll("[data-role=assistant]")].at(-1);
          const [before, started] = [last(), performance.now()];
          await fetch(`/api/v1${path}/prompt`, { method: "POST", body: JSON.stringify({ text }) });
          const hasEnded = () =>
            last() !== before &&
            last()?.querySelector(".markdown > :last-child")?.textContent?.trim() === ending;
          return (await probe.until(hasEnded)) - started;
        },
        [path, text, ending],
      );
    const stream = () => converse(`long ${size}`, END);
    await load(page, path, ".composer");
    await stream();

    return [
      ["Read it", "REST", "linear", app.rest("GET", `${path}/messages`, END)],
      ["Open its session", "HTML", "linear", html(app, path, END)],
      ["Open its session", "page", "linear", () => load(page, path, "[data-role=assistant]")],
      ["A short reply after it", "page", "flat", () => converse("say Yes.", "Yes.")],
      ["Stream it", "page", "linear", stream],
      ["Longest task meanwhile", "page", "flat", () => longestTask(browser, page, stream)],
    ];
  },
};
