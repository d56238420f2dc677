// What a part of the wide benchmark is made of, and the doors that are not plain requests.

import type { Browser, Page } from "@playwright/test";

import { binary } from "../../support/server.ts";
import type { App } from "../tools/app.ts";
import { timeOf } from "../tools/connection.ts";
import type { Sample } from "../tools/measure.ts";
import { spawned } from "../tools/programs.ts";

export type Door = "page" | "HTML" | "server function" | "REST" | "MCP" | "CLI" | "process";

/** Flat work should cost the same at any size. Linear work has to touch everything. */
export type Work = [name: string, door: Door, growth: "flat" | "linear", sample: Sample];

export interface Scenario {
  title: string;
  sizes: [small: number, large: number];
  /** Follows a size, in the head of its column. */
  unit: string;
  /** Fills a new server to the size, and gives what to time on it, in order. */
  prepare(app: App, size: number, page: Page, browser: Browser): Promise<Work[]>;
}

export function cli(app: App, ...words: string[]): Sample {
  return spawned(app, [binary, "--forge-data-dir", app.data, ...words]);
}

/** A page as the server renders it, with no browser. */
export function html(app: App, path: string, expected: string): Sample {
  return () => timeOf(app.connection.send("GET", path), expected);
}

/** Opens one MCP session over HTTP, and gives a way to time requests in it. */
export async function mcp(
  app: App,
): Promise<(method: string, expected: string, params?: object) => Sample> {
  const protocolVersion = "2025-06-18";
  const headers = {
    accept: "application/json, text/event-stream",
    "mcp-protocol-version": protocolVersion,
  };
  const post = (message: object) =>
    app.connection.send(
      "POST",
      `/mcp?projectId=${app.projectId}`,
      { jsonrpc: "2.0", ...message },
      headers,
    );
  let id = 0;
  const params = { protocolVersion, capabilities: {}, clientInfo: { name: "bench", version: "1" } };
  const { head } = await post({ id, method: "initialize", params });
  Object.assign(headers, { "mcp-session-id": /^mcp-session-id: (\S+)/im.exec(head)?.[1] });
  await post({ method: "notifications/initialized" });
  return (method, expected, params) => () => timeOf(post({ id: ++id, method, params }), expected);
}
