import { execFileSync } from "node:child_process";

import { button, lines } from "../support/app.ts";
import { expect, test } from "../support/fixtures.ts";

test("a card names the daemon that Stop spared, and ends it when asked", async ({
  app,
  server,
}) => {
  await server.add({
    name: "Attach",
    command: "tmux -S ../tmux new-session -d sleep 60; echo up; sleep 60",
  });
  const isAlive = () =>
    execFileSync("sh", ["-c", "tmux -S tmux ls 2>&1; true"], { cwd: server.scratch }).includes(
      "window",
    );
  await app.open();
  const card = await app.run("Attach", "running");
  await expect(lines(card)).toHaveText(["up"]);
  await button(card, "Stop").click();
  await expect(card).toContainText(/Left running.*tmux/);
  expect(isAlive()).toBe(true);
  await button(card, "End it too").click();
  await expect(card).not.toContainText("Left running");
  expect(isAlive()).toBe(false);
});
