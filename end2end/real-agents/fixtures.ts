import { readFileSync, readdirSync, readlinkSync } from "node:fs";
import { join } from "node:path";

import { type RealAgent, attached } from "../agents/real-agents.ts";
import { ScriptedModel } from "../agents/scripted-model.ts";
import type { App } from "../support/app.ts";
import { test as base, expect as baseExpect } from "../support/fixtures.ts";
import type { Server } from "../support/server.ts";

export const expect = baseExpect.configure({ timeout: 45_000 });

export const FAILURE = "error: expected hello, found helo";
export const CHECK = `word=$(cat greeting.txt); [ "$word" = hello ] || { echo "error: expected hello, found $word"; exit 1; }`;

/** Tests of a server that has this agent attached, in a project with a misspelt greeting.txt. */
export const testsOf = (agent: RealAgent) =>
  base.extend<{ model: ScriptedModel }>({
    model: [
      async ({ server }, use) => {
        const model = await new ScriptedModel().start();
        server.write("greeting.txt", "helo\n");
        await restartWith(server, attached(agent, placeOf(server, model)));
        await use(model);
        await server.stop();
        await model.close();
      },
      { auto: true },
    ],
  });

export const placeOf = ({ home }: Server, { url, key }: ScriptedModel) => ({
  home,
  modelUrl: url,
  key,
});

export async function restartWith(server: Server, env: Record<string, string>): Promise<void> {
  await server.stop();
  Object.assign(server.env, env);
  await server.start();
}

/** Waits for the turn to end with this reply, and allows all that the agent asks on the way. */
export async function replied(app: App, text = "Done.", timeout = 45_000): Promise<void> {
  await expect(async () => {
    await allow(app);
    await expect(app.entries("assistant").last()).toContainText(text, { timeout: 100 });
    await expect(app.page.locator(".doing .icon")).toBeHidden({ timeout: 100 });
  }).toPass({ timeout, intervals: [50] });
}

export async function allow(app: App): Promise<void> {
  const primary = app.page.getByRole("group", { name: "Permission request" }).locator(".primary");
  if (await primary.count()) await primary.first().click();
}

export const greeting = ({ project }: Server) =>
  readFileSync(join(project, "greeting.txt"), "utf8");

/** The processes that work in the project's folder, but for the server. Linux only. */
export function processesIn(server: Server): { pid: number; parent: number; command: string }[] {
  return readdirSync("/proc").flatMap((name) => {
    try {
      if (readlinkSync(`/proc/${name}/cwd`) !== server.project || +name === server.process?.pid)
        return [];
      const parent = Number(
        /PPid:\s*(\d+)/.exec(readFileSync(`/proc/${name}/status`, "utf8"))?.[1],
      );
      return [
        {
          pid: +name,
          parent,
          command: readFileSync(`/proc/${name}/cmdline`, "utf8").replaceAll("\0", " "),
        },
      ];
    } catch {
      return [];
    }
  });
}
