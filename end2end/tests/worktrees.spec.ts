import { execFileSync } from "node:child_process";
import { join } from "node:path";

import { button, lines } from "../support/app.ts";
import { expect, test } from "../support/fixtures.ts";

test("a worktree's run is named on its card, runs again there, and leaves the chip alone", async ({
  app,
  server,
}) => {
  const beside = join(server.scratch, "beside");
  const git =
    "git init -q; git -c user.name=A -c user.email=a@example.com commit -q --allow-empty -m first";
  execFileSync("sh", ["-ec", `${git}; git worktree add -q ../beside`], { cwd: server.project });
  const id = await server.add({ name: "Where", command: "pwd" });
  await app.open();
  await server.api("POST", `/quick-actions/${id}/run`, {
    sessionId: app.sessionId,
    folder: beside,
  });
  await expect(app.cards).toContainText(`in ${beside}`);
  await button(app.cards, "Run again").click();
  await expect(lines(app.cards)).toHaveText([beside, beside]);
  await expect(app.chip("Where")).not.toHaveAttribute("data-state");
});
