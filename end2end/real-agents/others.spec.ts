// What only Codex, Gemini CLI or pi does.

import { rmSync } from "node:fs";
import { join } from "node:path";

import { codex, gemini, pi } from "../agents/real-agents.ts";
import { button, expectStatus } from "../support/app.ts";
import { socketLost } from "../support/fixtures.ts";
import { CHECK, expect, replied, restartWith, testsOf } from "./fixtures.ts";

testsOf(codex).describe("Codex", { tag: "@codex" }, () => {
  const test = testsOf(codex);

  test("two messages stay two", async ({ app, model }) => {
    model.script(["I looked at it.", "## Result"]);
    await app.open();
    await app.send("Look");
    await replied(app, "Result");
    await expect(app.entries("assistant").last().getByRole("heading")).toHaveText("Result");
  });

  test("`$name` in output asks for no skill, and in the person's words it does", async ({
    app,
    server,
    model,
  }) => {
    const skill = "---\nname: deploy\ndescription: Ships it\n---\nThe steps of the skill.\n";
    server.write(join(server.home, ".codex/skills/deploy/SKILL.md"), skill);
    await server.add({ name: "Tests", command: "echo 'unbound: $deploy'; false" });
    await app.open();
    await button(await app.run("Tests", "failed"), "Fix this").click();
    await replied(app);
    expect(model.last.body).toContain("unbound: $");
    expect(model.last.body).not.toContain("The steps of the skill.");
    model.script("Shipped.");
    await app.send("Use $deploy now");
    await replied(app, "Shipped.");
    expect(model.last.body).toContain("The steps of the skill.");
  });

  test("a move, a deletion and a write over a file are named as such", async ({
    app,
    server,
    model,
  }) => {
    for (const file of ["old", "gone", "kept", "new"]) server.write(file, "text\n");
    const patch =
      "*** Update File: old\n*** Move to: new\n@@\n-text\n+more\n*** Delete File: gone\n*** Add File: kept\n+other";
    await restartWith(server, { INITIAL_AGENT_MODE: "read-only" });
    model.script(codex.shell(`apply_patch <<'END'\n*** Begin Patch\n${patch}\n*** End Patch\nEND`));
    await app.open();
    await app.send("Tidy up");
    await expect(app.entries("permission")).toContainText(
      "Delete gone, overwrite kept and 1 more, move old to new",
    );
  });

  test("an API key alone signs it in", async ({ app, server, model }) => {
    const provider = `name = "local"\nbase_url = "${model.url}/v1"\nwire_api = "responses"\nrequires_openai_auth = true`;
    const config = `model = "scripted"\nmodel_provider = "local"\n[model_providers.local]\n${provider}\n`;
    server.write(join(server.home, ".codex/config.toml"), config);
    const tested = server.api("POST", "/agent/test", { command: server.env.AGENT_COMMAND });
    await expect(tested).rejects.toThrow(/not signed in.*codex-acp login/);
    await restartWith(server, { OPENAI_API_KEY: model.key });
    await app.open();
    await app.send("Hello");
    await replied(app);
  });

  test("a chip that outlasts its limit of 300 s is waited for by its id", async ({
    app,
    server,
    model,
  }) => {
    test.setTimeout(420_000);
    await server.add({
      name: "Suite",
      command: "sleep 305; echo all $((40 + 2))",
      noTimeout: true,
      agentCanRun: true,
    });
    model.script(codex.chip("suite"), ({ body }) =>
      codex.chip("wait_for_run", { runId: /with the runId \\+"([\w-]+)/.exec(body)?.[1] }),
    );
    await app.open();
    await app.send("Run the suite");
    await replied(app, "Done.", 380_000);
    await expectStatus(app.cards, "succeeded");
    expect(model.last.body).toContain("all 42");
  });
});

testsOf(gemini).describe("Gemini CLI", { tag: "@gemini" }, () => {
  const test = testsOf(gemini);

  test("in a folder that it does not trust, the remedy is given once", async ({
    app,
    server,
    model,
  }) => {
    rmSync(join(server.home, ".gemini/trustedFolders.json"));
    await restartWith(server, { GEMINI_API_KEY: model.key });
    await server.add({ name: "Tests", command: CHECK, agentCanRun: true });
    await app.open();
    await app.ask("Hello");
    await app.ask("Again");
    await expect(app.entries("notice")).toHaveText(/cannot run your chips.*trust/s);
  });

  test("a command that it left in the background is named when a restart ends it", async ({
    app,
    model,
  }) => {
    model.script({
      tool: "run_shell_command",
      args: { command: "sleep 300", is_background: true },
    });
    await app.open();
    await app.send("Serve it");
    await replied(app);
    await button(app.page, "Restart agent").click();
    await expect(app.entries("notice").first()).toContainText("in the background");
  });

  test("with only a key, it goes on with the conversation", async ({
    app,
    server,
    model,
    allowErrors,
  }) => {
    server.write(
      join(server.home, ".gemini/settings.json"),
      JSON.stringify({ model: { name: "gemini-2.5-flash" } }),
    );
    await restartWith(server, { GEMINI_API_KEY: model.key });
    await app.open();
    await app.ask("First question");
    allowErrors(socketLost);
    await app.restartServer();
    await app.ask("Second question");
    expect(model.last.body).toMatch(/First question.*Second question/s);
  });
});

testsOf(pi)(
  "pi without its mcp.json is given what to put there",
  { tag: "@pi" },
  async ({ app, server }) => {
    rmSync(join(server.home, ".pi/agent/mcp.json"));
    await server.add({ name: "Tests", command: CHECK, agentCanRun: true });
    await app.open();
    await app.ask("Hello");
    await expect(app.entries("notice")).toContainText("~/.pi/agent/mcp.json");
  },
);
