import { once } from "node:events";
import type { IncomingMessage } from "node:http";
import { get } from "node:https";
import { createGunzip } from "node:zlib";

import { expectStatus, lines } from "../support/app.ts";
import { launchOptions } from "../support/browser.ts";
import { test as base, expect, until } from "../support/fixtures.ts";
import { HOST, startNginx } from "../support/nginx.ts";
import { KEY } from "../support/server.ts";
import { projectId } from "../support/stored.ts";

const test = base.extend<{ nginx: Awaited<ReturnType<typeof startNginx>> }>({
  nginx: async ({ server }, use) => {
    const nginx = await startNginx(server);
    await use(nginx);
    await nginx.stop();
  },
});

test.use({
  env: { ALLOWED_HOSTS: HOST },
  ignoreHTTPSErrors: true,
  launchOptions: {
    ...launchOptions,
    args: [`--host-resolver-rules=MAP ${HOST} 127.0.0.1`, "--no-proxy-server"],
  },
});

const STEPS = { name: "Steps", command: `echo a; ${until("go")}; echo b` };

test("behind nginx with TLS and gzip, a line shows in the page before the next is printed", async ({
  nginx,
  app,
  page,
  context,
  server,
}) => {
  await server.add(STEPS);
  const response = await page.goto(`${nginx.url}/?token=${KEY}`);
  expect(response?.headers()["content-encoding"]).toBeDefined();
  expect(page.url()).toContain(`${nginx.url}/sessions/`);
  expect(await context.cookies()).toMatchObject([{ secure: true }]);
  await app.hydrated();

  const card = await app.run("Steps", "running");
  await expect(lines(card)).toHaveText(["a"]);
  server.write("go");
  await expect(lines(card)).toHaveText(["a", "b"]);
  await expectStatus(card, "succeeded");
  await page.close();
});

test("behind nginx with TLS and gzip, the event stream is not held back", async ({
  nginx,
  server,
}) => {
  const run = `/quick-actions/${await server.add(STEPS)}/run?projectId=${await projectId(server)}&wait=false`;
  const { runId } = await server.api<{ runId: string }>("POST", run);
  const request = get(`https://127.0.0.1:${nginx.port}/api/v1/runs/${runId}/stream`, {
    ca: nginx.certificate,
    servername: HOST,
    headers: {
      host: `${HOST}:${nginx.port}`,
      authorization: `Bearer ${KEY}`,
      "accept-encoding": "gzip",
    },
  });
  const [response] = (await once(request, "response")) as [IncomingMessage];
  expect(response.headers["content-encoding"]).toBe("gzip");

  let events = "";
  const stream = response
    .pipe(createGunzip())
    .on("data", (text: Buffer) => (events += text.toString()));
  await expect.poll(() => events).toContain(String.raw`"a\n"`);
  server.write("go");
  await once(stream, "end");
  expect(events).toContain(String.raw`"b\n"`);
});
