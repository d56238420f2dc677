// What each agent is put through. A test's name is a row of the table in docs/agents.md.

import { chmodSync, existsSync } from "node:fs";
import { join } from "node:path";

import { AGENTS } from "../agents/real-agents.ts";
import type { ScriptedModel } from "../agents/scripted-model.ts";
import { type App, button, expectStatus, output } from "../support/app.ts";
import { socketLost, until } from "../support/fixtures.ts";
import { projectId } from "../support/stored.ts";
import {
  CHECK,
  FAILURE,
  allow,
  expect,
  greeting,
  placeOf,
  processesIn,
  replied,
  testsOf,
} from "./fixtures.ts";

const PIXEL =
  "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==";
const SLEEP = "sleep 321";
const lastCall = (app: App) => app.entries("toolCall").last();

for (const agent of AGENTS) {
  const test = testsOf(agent);

  test.describe(agent.name, { tag: `@${agent.id}` }, () => {
    test.beforeEach(() => {
      const limit = agent.limits[test.info().title];
      test.skip(Boolean(limit), limit);
      const need = agent.needs?.[test.info().title];
      if (need) test.info().annotations.push({ type: "need", description: `Passes with ${need}` });
    });

    /** Leaves the agent inside a shell command that does not end. */
    async function beginEndless(app: App, model: ScriptedModel) {
      model.script(agent.shell(`touch begun; ${SLEEP}; echo over`));
      await app.open();
      await app.send("Begin");
      await expect(async () => {
        await allow(app);
        expect(existsSync(join(app.server.project, "begun"))).toBe(true);
      }).toPass({ timeout: 45_000, intervals: [50] });
      await expect(lastCall(app)).toContainText(SLEEP);
    }
    const isSleeping = ({ server }: App) =>
      processesIn(server).some(({ command }) => command.startsWith(SLEEP));

    test("Digest", async ({ app, server, model }) => {
      await server.add({
        name: "Tests",
        command: `seq 20000; (${CHECK}); status=$?; seq 20000; exit $status`,
      });
      await app.open();
      await button(await app.run("Tests", "failed"), "Fix this").click();
      await replied(app);
      model.script("Again.");
      await app.send("And now?");
      await replied(app, "Again.");
      expect(model.last.body.split(FAILURE), "the digest is there once").toHaveLength(2);
      await expect(app.entries("notice")).toHaveCount(0);
    });

    test("Shell tool", async ({ app, server, model }) => {
      await server.api("PATCH", `/projects/${await projectId(server)}`, {
        setup: "export FROM_SETUP=fir",
      });
      model.script(["I will look.", agent.shell(`echo "$FROM_SETUP"st; echo sec''ond`)]);
      await app.open();
      await app.send("Look");
      await replied(app);
      await expect(app.entries("assistant").nth(-2)).toContainText("I will look.");
      await expect(app.entries("toolCall")).toHaveCount(1);
      await expect(lastCall(app).getByRole("img")).toHaveAccessibleName("Completed");
      await expect(lastCall(app).locator("pre").last()).toHaveText(/^first\s+second$/);
    });

    test("The project's PATH in its shell", async ({ app, server, model }) => {
      server.write("venv/bin/python3", "#!/bin/sh\necho of the venv\n");
      chmodSync(join(server.project, "venv/bin/python3"), 0o755);
      await server.api("PATCH", `/projects/${await projectId(server)}`, {
        setup: "PATH=$PWD/venv/bin:$PATH",
      });
      model.script(agent.shell("python3 --version"));
      await app.open();
      await app.send("Look");
      await replied(app);
      expect(model.last.body).toContain("of the venv");
    });

    test("Edit", async ({ app, server, model }) => {
      const path = join(server.project, "greeting.txt");
      model.script(agent.read(path), agent.edit(path, "helo", "hello"));
      await app.open();
      await app.send("Mend it");
      await replied(app);
      expect(greeting(server)).toBe("hello\n");
      await expect(app.entries("toolCall").locator("summary")).toHaveText([
        /^Read greeting.txt/,
        /^Edit greeting.txt\+1−1/,
      ]);
      await expect(app.entries("permission")).toHaveCount(0);
      await expect(lastCall(app).locator(".diff")).toHaveText(/-helo\+hello/);
    });

    test("Permission", async ({ app, server, model }) => {
      const question = app.entries("permission");
      const made = (file: string) => existsSync(join(server.project, file));
      model.script(agent.guardedShell!("touch allowed"));
      await app.open();
      await app.send("First");
      await expect(question).toContainText("touch allowed");
      expect(made("allowed")).toBe(false);
      await replied(app);
      expect(made("allowed")).toBe(true);

      model.script(agent.guardedShell!("touch rejected"), "Very well.");
      await app.send("Second");
      await button(question, /^(No|Reject)/)
        .first()
        .click();
      await expect(app.transcript).toContainText(/Very well\.|Stopped\./);
      await app.agentIdle();
      expect(made("rejected")).toBe(false);
      await expect(button(app.transcript, "Retry")).toHaveCount(0);
    });

    test("Question", async ({ app, model }) => {
      model.script(agent.question!);
      await app.open();
      await app.send("Paint it");
      const question = app.page.getByRole("group", { name: "Question" });
      await expect(question).toContainText("Which colour?");
      await question.getByRole("radio", { name: /^Blue/ }).check();
      await button(question, "Answer").click();
      await replied(app);
      await expect(question.locator("summary")).toContainText("→ Blue");
      await expect(app.entries("toolCall")).toHaveCount(0);
      const count = (word: string) =>
        model.last.body.split(word).length - model.requests[0].body.split(word).length;
      expect(count("Blue"), "the model is told the answer").toBeGreaterThan(count("Red"));
    });

    test("Image", async ({ app, model }) => {
      await app.open();
      await app.pasteImage(PIXEL);
      await expect(app.composer).toHaveValue("[image 1] ");
      await app.composer.press("Enter");
      await replied(app);
      expect(model.last.body).toContain("image/png");
    });

    test("A chip as a tool", async ({ app, server, model }) => {
      await server.add({
        name: "Tests",
        command: `echo testing; ${until("go")}; ${CHECK}`,
        agentCanRun: true,
      });
      model.script(agent.chip("tests"));
      await app.open();
      await app.send("Run the tests");
      await expect(async () => {
        await allow(app);
        await expect(output(app.cards)).toContainText("testing", { timeout: 100 });
      }).toPass({ timeout: 45_000, intervals: [50] });
      server.write("go");
      await replied(app);
      await expect(app.cards).toContainText(/Run by the agent.*Seen by the agent/s);
      await expect(lastCall(app).locator("summary")).toContainText("Quick Actions: tests");
      expect(model.last.body).toContain(FAILURE);
    });

    test("An 80 s chip", async ({ app, server, model }) => {
      test.slow();
      await server.add({
        name: "Suite",
        command: "sleep 80; echo all $((40 + 2))",
        noTimeout: true,
        agentCanRun: true,
      });
      model.script(agent.chip("suite"));
      await app.open();
      await app.send("Run the suite");
      await replied(app, "Done.", 130_000);
      await expectStatus(app.cards, "succeeded");
      expect(model.last.body).toContain("all 42");
    });

    test("A chip added in mid-session", async ({ app, server, model }) => {
      await server.add({ name: "Lint", command: "true", agentCanRun: true });
      await app.open();
      await app.send("Hello");
      await replied(app);
      await server.add({ name: "Tests", command: CHECK, agentCanRun: true });
      // `quick-actions mcp` looks every 3 s.
      await app.page.waitForTimeout(4000);
      model.script(agent.chip("tests"), "It fails.");
      await app.send("Run the tests");
      await replied(app, "It fails.");
      expect(model.last.body).toContain(FAILURE);
    });

    test("Stop", async ({ app, model }) => {
      await beginEndless(app, model);
      await expect.poll(() => isSleeping(app)).toBe(true);
      await button(app.page, "Stop the agent").click();
      await expect(app.entries("notice")).toHaveText("Stopped.");
      await expect.poll(() => isSleeping(app)).toBe(false);
      model.script("Here again.");
      await app.send("Go on");
      await replied(app, "Here again.");
      await expect(lastCall(app).getByRole("img")).toHaveAccessibleName("Stopped");
      expect(model.last.body).toContain("Begin");
    });

    test("An expired sign-in", async ({ app, server, model }) => {
      await app.open();
      await app.send("First");
      await replied(app);
      model.key = "second-key";
      await app.send("Second");
      await expect(button(app.transcript, "Retry")).toBeVisible();
      agent.signIn(placeOf(server, model));
      model.script("Signed in.");
      await button(app.transcript, "Retry").click();
      await replied(app, "Signed in.");
      expect(model.last.body).toMatch(/First.*Second/s);
    });

    test("A crash", async ({ app, server, model }) => {
      await beginEndless(app, model);
      const [{ pid }] = processesIn(server).filter(({ parent }) => parent === server.process?.pid);
      process.kill(pid, "SIGKILL");
      await expect(app.entries("notice")).toContainText("The agent was ended by signal 9.");
      await expect(lastCall(app).getByRole("img")).toHaveAccessibleName("Stopped");
      await expect.poll(() => isSleeping(app)).toBe(false);
      model.script("Here again.");
      await button(app.transcript, "Retry").click();
      await replied(app, "Here again.");
    });

    test("From Fix this to the model, in a new session", async ({ app, server, model }) => {
      await server.add({ name: "Tests", command: CHECK, agentCanRun: true });
      await app.open();
      await app.send("Hello");
      await replied(app);
      const models = app.page.getByRole("combobox", { name: "Model", exact: true });
      await app.newSession();
      await expect(models).toBeVisible();
      const agents = () =>
        processesIn(server).filter(({ parent }) => parent === server.process?.pid);
      const fix = button(await app.run("Tests", "failed"), "Fix this");
      await app.page.waitForTimeout(3000);
      expect(agents(), "it has been started ahead").toHaveLength(2);
      const pressedAt = await fix.evaluate((fix: HTMLElement) => (fix.click(), Date.now()));
      await replied(app);
      expect(model.last.body).toContain(FAILURE);
      test
        .info()
        .annotations.push({ type: "time", description: `${model.last.arrivedAt - pressedAt} ms` });
    });

    test("Resuming, with the model and mode", async ({ app, model, allowErrors }) => {
      const pickers = app.page.locator(".composer select");
      const picked = () =>
        pickers.evaluateAll((all) => all.map((one) => (one as HTMLSelectElement).value));
      await app.open();
      await app.send("First question");
      await replied(app);
      const usual = model.last.model;
      for (const name of ["Model", /Mode$|Thinking/]) {
        const picker = app.page.getByRole("combobox", { name, exact: true }).first();
        const other = await picker
          .locator("option:not(:checked)")
          .nth(agent.id === "claude" ? -2 : -1)
          .getAttribute("value");
        await picker.selectOption(other);
        await expect(picker).toHaveValue(other!);
      }
      model.script("Second answer.");
      await app.send("Second question");
      await replied(app, "Second answer.");
      const chosen = { model: model.last.model, picked: await picked() };
      expect(chosen.model).not.toBe(usual);

      allowErrors(socketLost);
      await app.restartServer();
      model.script("Third answer.");
      await app.send("Third question");
      await replied(app, "Third answer.");
      expect({ model: model.last.model, picked: await picked() }).toEqual(chosen);
      expect(model.last.body).toMatch(/First question.*Second answer.*Third question/s);
      await expect(app.entries("notice")).toHaveCount(0);
    });
  });
}
