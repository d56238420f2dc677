import { scriptedAgent, turns } from "../support/agent.ts";
import { button } from "../support/app.ts";
import { expect, socketLost, test } from "../support/fixtures.ts";

test.use({ env: { AGENT_COMMAND: scriptedAgent() } });
test.beforeEach(({ app }) => app.open());

test("a reply is safe Markdown, with code that can be copied", async ({ app, page }) => {
  const requests: string[] = [];
  page.on("request", (request) => requests.push(request.url()));
  const unsafe =
    "[run](javascript:alert(1)) ![picture](/picture.png) <img src=/picture.png onerror=alert(1)>";
  const reply = await app.ask(
    `say **bold** [site](https://example.com) ${unsafe}\n\n\`\`\`sh\necho "<a>"\n\`\`\`\n\n| a |\n|--:|\n| 1 |`,
  );

  await expect(reply.locator("strong")).toHaveText("bold");
  await expect(reply.getByRole("cell")).toHaveText("1");
  await expect(reply.getByRole("link")).toHaveText(["site"]);
  await expect(reply.locator("img")).toHaveCount(0);
  await button(reply, "Copy").click();
  await expect(app.toast).toContainText("Copied");
  expect((await app.clipboard()).trim()).toBe('echo "<a>"');
  expect(requests.join()).not.toContain("picture");
});

test("a long reply streams in whole, and the view follows it", async ({ app }) => {
  const reply = await app.ask("long 200");
  await expect(reply.locator("p")).toHaveCount(201);
  await expect(reply.getByText("The end.")).toBeInViewport();
});

test("thinking, the plan and tool calls are shown, and are stored", async ({
  app,
  allowErrors,
}) => {
  await app.ask("work");
  const expectWork = async () => {
    await app.entries("thought").getByText("Thinking").click();
    await expect(app.entries("thought").getByText("may be misspelt")).toBeVisible();
    await expect(app.entries("plan").getByRole("listitem")).toHaveText([
      "Run the tests",
      "Fix the greeting",
    ]);
    await expect(app.entries("plan").getByRole("img", { name: "Completed" })).toHaveCount(2);
    const [run, edit] = [app.entries("toolCall").first(), app.entries("toolCall").last()];
    await expect(run.getByRole("img", { name: "Completed" })).toBeVisible();
    await run.getByText("Run the tests").click();
    await expect(run.getByText("1 test failed")).toBeVisible();
    await expect(edit).toContainText(/greeting\.txt.*-helo.*\+hello/s);
    await expect(app.entries("assistant")).toHaveText("The work is done.");
  };
  await expectWork();
  allowErrors(socketLost);
  await app.restartServer();
  await app.reload();
  await expectWork();
});

for (const [answer, reply] of Object.entries({
  Allow: "allow",
  Reject: "reject",
  "Stop the agent": "cancelled",
})) {
  test(`a permission request survives a reload, and ${answer} settles it in every tab`, async ({
    app,
    page,
  }) => {
    await app.send("ask");
    await expect(app.entries("permission")).toContainText(/Edit greeting\.txt.*\+hello/s);
    await app.reload();
    const other = await app.newTab();
    await button(page, answer).click();
    await expect(other.entries("assistant")).toHaveText(`You chose ${reply}.`);
    await expect(other.entries("permission").getByRole("button")).toHaveCount(0);
  });
}

for (const turn of ["slow", "stubborn"]) {
  test(`Stop ends a ${turn} turn, and the next one works`, async ({ app, page }) => {
    await app.send(turn);
    await expect(app.entries("assistant")).toHaveText("Working…");
    await button(page, "Stop the agent").click();
    await expect(app.entries("notice")).toHaveText("Stopped.");
    await app.send("Next");
    await expect(app.entries("assistant").last()).toHaveText("You said: Next");
  });
}

test("an agent that stays silent in a turn is reported, with a Retry", async ({ app, server }) => {
  await app.send("mute");
  await expect(app.entries("notice")).toContainText("said nothing", { timeout: 40_000 });
  await button(app.entries("notice"), "Retry").click();
  await expect.poll(() => turns(server)).toEqual([["mute"], ["mute"]]);
});

test("prompts for a busy agent are queued in order, and can be withdrawn", async ({
  app,
  page,
  server,
}) => {
  await server.add({ name: "Chip", text: "Third" });
  await app.send("ask");
  await expect(app.entries("permission")).toBeVisible();
  const queued = app.entries("user").filter({ hasText: "Queued" });
  for (const text of ["First", "Second"]) {
    await app.send(text);
    await expect(queued.last()).toContainText(text);
  }
  await app.chip("Chip").click();
  await expect(queued).toHaveCount(3);
  await button(queued.nth(1), "Withdraw").click();
  await expect(app.composer).toHaveValue("Second");

  await button(page, "Allow").click();
  await expect(app.transcript.locator("[data-role=user], [data-role=assistant]")).toHaveText([
    ...["ask", "You chose allow."],
    ...["First", "You said: First"],
    ...["Third", "You said: Third"],
  ]);
  expect(turns(server)).toEqual([["ask"], ["First"], ["Third"]]);
});

test("a queued prompt is not dropped by a restart", async ({ app, allowErrors }) => {
  await app.send("slow");
  await expect(app.entries("assistant")).toHaveText("Working…");
  await app.send("Waiting");
  await expect(app.entries("user").last()).toContainText("Queued");
  allowErrors(socketLost);
  await app.restartServer();
  await expect(app.entries("notice")).toContainText("server stopped");
  await expect(app.entries("assistant").last()).toHaveText("You said: Waiting");
});

test("the agent's own commands join the slash list", async ({ app, page, server }) => {
  await server.add({ name: "Compile", command: "true" });
  await app.ask("Hello");
  await app.composer.pressSequentially("/comp");
  await expect(page.getByRole("listbox").getByRole("option")).toHaveText([/^Compile/, /^compact/]);
  await page.getByRole("option", { name: "compact" }).click();
  await page.keyboard.press("Enter");
  await expect(app.entries("assistant").last()).toHaveText("You said: /compact");
});

test("a model and a mode can be picked, and a refused pick is undone", async ({
  app,
  page,
  allowErrors,
}) => {
  const [model, mode] = ["Model", "Mode"].map((name) =>
    page.getByRole("combobox", { name, exact: true }),
  );
  await app.ask("Hello");
  await model.selectOption("large");
  await mode.selectOption("auto");
  await expect(async () => {
    await expect(await app.ask("settings")).toHaveText("Model large, mode auto.", { timeout: 100 });
  }).toPass({ timeout: 10_000 });

  await model.selectOption("broken");
  await expect(app.entries("notice")).toContainText("No such model");
  await expect(model).toHaveValue("large");
  allowErrors(socketLost);
  await app.restartServer();
  await expect(await app.ask("settings")).toHaveText("Model large, mode auto.");
});

for (const [turn, cause] of Object.entries({
  crash: /code 3.*out of cheese/s,
  garbage: /not ACP/,
  error: /model is overloaded/,
  expired: /not signed in/,
  nothing: /without a reply/,
})) {
  test(`the turn "${turn}" gives its cause and a Retry, and the chat goes on`, async ({
    app,
    server,
  }) => {
    await app.send(turn);
    await expect(app.entries("notice")).toContainText(cause);
    await button(app.entries("notice"), "Retry").click();
    await expect(app.entries("notice")).toHaveCount(2);
    await app.send("Next");
    await expect(app.entries("assistant").last()).toHaveText("You said: Next");
    expect(turns(server)).toEqual([[turn], [turn], ["Next"]]);
  });
}
