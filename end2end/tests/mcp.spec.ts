import { join } from "node:path";

import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { ToolListChangedNotificationSchema } from "@modelcontextprotocol/sdk/types.js";

import { expectStatus, lines } from "../support/app.ts";
import { expect, test } from "../support/fixtures.ts";
import { KEY, type Server, binary } from "../support/server.ts";
import { projectId } from "../support/stored.ts";

async function http(server: Server, key = KEY) {
  const url = new URL(`/mcp?projectId=${await projectId(server)}`, server.url);
  return new StreamableHTTPClientTransport(url, {
    requestInit: { headers: { authorization: `Bearer ${key}` } },
  });
}

function stdio(server: Server) {
  server.write("src/deep/file");
  const cwd = join(server.project, "src/deep");
  return new StdioClientTransport({
    command: binary,
    args: ["mcp"],
    cwd,
    env: { FORGE_DATA_DIR: server.data },
  });
}

const newClient = () => new Client({ name: "end2end", version: "1.0.0" });

for (const [name, transport] of Object.entries({ http, stdio })) {
  test(`the official MCP client lists and calls the tools over ${name}`, async ({
    app,
    server,
  }) => {
    const inputs = [{ name: "who", type: "text", required: true }];
    await server.add({
      name: "Say hello",
      command: 'echo "hello $INPUT_WHO"; seq 5',
      inputs,
      agentCanRun: true,
    });
    await server.add({
      name: "Private",
      command: "echo hidden; exit 1",
      agentCanRun: true,
      shareWithAgent: false,
    });
    const deploy = await server.add({ name: "Deploy", command: "true" });
    await app.open();

    const client = newClient();
    let changes = 0;
    client.setNotificationHandler(ToolListChangedNotificationSchema, () => void changes++);
    await client.connect(await transport(server));
    const call = async (name: string, given = {}) => {
      const { content, isError } = await client.callTool({ name, arguments: given });
      return { text: (content as { text: string }[])[0].text, isError };
    };
    try {
      expect((await client.listTools()).tools).toMatchObject([
        {
          name: "say_hello",
          inputSchema: { properties: { who: { type: "string" } }, required: ["who"] },
        },
        { name: "private" },
        { name: "read_run_log" },
        { name: "wait_for_run" },
      ]);

      expect(await call("say_hello", { who: "world" })).toEqual({
        text: expect.stringContaining("hello world"),
        isError: false,
      });
      await expect(lines(app.cards).first()).toHaveText("hello world");
      const page = await call("read_run_log", {
        runId: await app.cards.getAttribute("data-run"),
        search: "4",
      });
      expect(page.text).toContain("5: 4\n");
      expect(page.text).not.toContain("hello");

      expect(await call("say_hello")).toEqual({
        text: expect.stringContaining('"who"'),
        isError: true,
      });
      expect(await call("private")).toEqual({
        text: expect.not.stringContaining("hidden"),
        isError: true,
      });
      await expect(call("deploy")).rejects.toThrow(/no tool/);

      await server.api("PUT", `/quick-actions/${deploy}`, { agentCanRun: true });
      await expect.poll(() => changes).toBe(1);
      expect(await call("deploy")).toMatchObject({ isError: false });
    } finally {
      await client.close();
    }
  });

  test(`over ${name}, a call reports progress at once, and cancelling it stops its run`, async ({
    app,
    server,
  }) => {
    await server.add({
      name: "Suite",
      command: "echo begun; sleep 300",
      noTimeout: true,
      agentCanRun: true,
    });
    await app.open();
    const client = newClient();
    await client.connect(await transport(server));
    const reports: number[] = [];
    const cancel = new AbortController();
    const onprogress = ({ progress }: { progress: number }) => reports.push(progress);
    const call = client.callTool({ name: "suite" }, undefined, {
      onprogress,
      signal: cancel.signal,
    });
    await expect(lines(app.cards)).toHaveText("begun");
    await expect.poll(() => reports, { timeout: 20_000 }).toEqual([0, 10]);
    cancel.abort();
    await expect(call).rejects.toThrow();
    await expectStatus(app.cards, "cancelled");
    await client.close();
  });
}

test("an MCP client with the wrong key is refused", async ({ server }) => {
  await expect(newClient().connect(await http(server, "wrong"))).rejects.toMatchObject({
    code: 401,
  });
});
