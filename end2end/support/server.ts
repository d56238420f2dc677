import { type ChildProcess, execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";

const root = resolve(import.meta.dirname, "../..");
const target = resolve(root, process.env.CARGO_TARGET_DIR ?? "target");

/** `cargo leptos end-to-end` sets LEPTOS_SITE_ROOT, and its build reads the assets from there. */
const siteRoot = process.env.LEPTOS_SITE_ROOT;
export const binary = siteRoot
  ? join(target, "debug/quick-actions")
  : (process.env.QUICK_ACTIONS_BIN ?? join(target, "release/quick-actions"));

export const KEY = "a-key-for-tests";

/** The real binary on a free port, with a home, a project and a data folder of its own. */
export class Server {
  readonly scratch = realpathSync(mkdtempSync(join(tmpdir(), "quick-actions-")));
  readonly home = join(this.scratch, "home");
  readonly project = join(this.scratch, "project");
  readonly data = join(this.scratch, "data");
  env: Record<string, string>;
  url = "";
  process: ChildProcess | undefined;

  constructor(env: Record<string, string> = {}) {
    this.env = env;
    mkdirSync(this.home);
    mkdirSync(this.project);
  }

  /** After `stop`, it comes back on the same port. */
  async start(): Promise<this> {
    const env = {
      PATH: process.env.PATH,
      HOME: this.home,
      LANG: "C.UTF-8",
      FORGE_DATA_DIR: this.data,
      API_KEY: KEY,
      PORT: this.url ? new URL(this.url).port : "0",
      ...(siteRoot && { LEPTOS_SITE_ROOT: resolve(root, siteRoot) }),
      ...this.env,
    };
    const child = spawn(binary, { cwd: this.project, env, stdio: ["ignore", "pipe", "inherit"] });
    this.process = child;
    this.url = await new Promise((found, failed) => {
      child.stdout.on("data", (text: Buffer) => {
        const url = /http:\/\/\S+?(?=\/?\s)/.exec(text.toString());
        if (url) found(url[0]);
      });
      child.once("error", failed);
      child.once("exit", (code) => failed(new Error(`The server exited with ${code}`)));
    });
    return this;
  }

  async stop(signal: NodeJS.Signals = "SIGTERM"): Promise<void> {
    const child = this.process;
    if (child?.exitCode !== null || child.signalCode) return;
    child.kill(signal);
    await once(child, "exit");
  }

  async remove(): Promise<void> {
    await this.stop();
    rmSync(this.scratch, { recursive: true, force: true });
  }

  /** Calls REST, under /api/v1, and throws on a refusal. */
  async api<Reply = unknown>(method: string, path: string, body?: unknown): Promise<Reply> {
    const headers = { authorization: `Bearer ${KEY}` };
    const response = await fetch(`${this.url}/api/v1${path}`, {
      method,
      headers,
      body: JSON.stringify(body),
    });
    const text = await response.text();
    if (!response.ok) throw new Error(`${method} ${path}: ${response.status} ${text}`);
    return (text ? JSON.parse(text) : undefined) as Reply;
  }

  /** Creates an action, and gives its id. */
  async add(action: Record<string, unknown>): Promise<string> {
    return (await this.api<{ id: string }>("POST", "/quick-actions", action)).id;
  }

  /** Commits all that is in the project's folder, which it makes a repository if need be. */
  commit(): void {
    const identity = "-c user.name=Test -c user.email=test@example.com -c gc.auto=0";
    const script = `git init -q -b main 2>/dev/null; git add -A; git ${identity} commit -q --allow-empty -m next`;
    execFileSync("sh", ["-ec", script], {
      cwd: this.project,
      env: { PATH: process.env.PATH, HOME: this.home },
    });
  }

  read(path: string): string {
    return readFileSync(resolve(this.project, path), "utf8");
  }

  /** Writes a file in the project's folder, or at an absolute path. */
  write(path: string, text = ""): void {
    const file = resolve(this.project, path);
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, text);
  }
}
