// The server under measurement, with its first project and session.

import { execFileSync } from "node:child_process";
import { readdirSync } from "node:fs";
import { join } from "node:path";

import { KEY, Server } from "../../support/server.ts";
import { Connection, timeOf } from "./connection.ts";
import { type Sample, timed } from "./measure.ts";

export const SIGNED_IN = { authorization: `Bearer ${KEY}` };

export interface Run {
  runId: string;
  status: string;
  stdout: string;
}

export class App extends Server {
  readonly connection = new Connection(this, SIGNED_IN);
  projectId = "";
  sessionId = "";

  /** Starts it for the first time. */
  async open(): Promise<this> {
    await this.start();
    this.projectId = (
      await this.api<{ projects: { id: string }[] }>("GET", "/projects")
    ).projects[0].id;
    this.sessionId = await this.addSession();
    return this;
  }

  override api<Value = unknown>(method: string, path: string, body?: unknown): Promise<Value> {
    return this.connection.api(method, path, body);
  }

  override async stop(signal?: NodeJS.Signals): Promise<void> {
    this.connection.close();
    await super.stop(signal);
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.remove();
  }

  get pid(): number {
    if (!this.process?.pid) throw new Error("The server has not started");
    return this.process.pid;
  }

  /** What a baseline runs with, so that its commands cost what the server's do. */
  get surroundings() {
    return { cwd: this.project, env: { PATH: process.env.PATH, HOME: this.home, LANG: "C.UTF-8" } };
  }

  async addSession(): Promise<string> {
    return (
      await this.api<{ sessionId: string }>("POST", "/sessions", { projectId: this.projectId })
    ).sessionId;
  }

  runPath(actionId: string): string {
    return `/quick-actions/${actionId}/run?projectId=${this.projectId}`;
  }

  run(actionId: string, options: { sessionId?: string; wait?: boolean } = {}): Promise<Run> {
    return this.api("POST", this.runPath(actionId), options);
  }

  /** Times a REST request whose reply must hold `expected`. */
  rest(method: string, path: string, expected: string, body?: unknown): Sample {
    return () => timeOf(this.connection.send(method, `/api/v1${path}`, body), expected);
  }

  /** Times a server function likewise. */
  rpc(name: string, expected: string, body: unknown): Sample {
    return () => timeOf(this.connection.send("POST", `/rpc/${name}`, body), expected);
  }

  /** From exec to the first reply. */
  readonly restart: Sample = async () => {
    await this.stop();
    // Node has forked by the time this returns, so the cost of that stays out.
    const starting = this.start();
    return timed(() => starting.then(() => this.api("GET", "/health")));
  };

  /** Runs SQL on the database, with the server stopped meanwhile. */
  async editDatabase(sql: string): Promise<string> {
    await this.stop();
    const file = readdirSync(this.data).find((name) => /\.(db|sqlite3?)$/.test(name));
    if (!file) throw new Error("The data folder has no database");
    const printed = execFileSync("sqlite3", ["-bail", join(this.data, file)], {
      input: sql,
      encoding: "utf8",
    });
    await this.start();
    return printed.trim();
  }
}
