// Writes actions and prompts, and remembers which writes the server acknowledged.

import type { App } from "../tools/app.ts";
import type { Connection } from "../tools/connection.ts";
import { type Check, everything, none } from "./checks.ts";
import { type Random, pick } from "./random.ts";

const MOST_ACTIONS = 50;

export class ActionLedger {
  /** Each action's name, or `undefined` once it is deleted. */
  private readonly names = new Map<string, string | undefined>();
  /** The change that a KILL cut off. It may or may not have been made. */
  private unanswered: [id: string, name: string | undefined] | undefined;
  private readonly faults: string[] = [];
  private writes = 0;

  async write(connection: Connection, random: Random): Promise<void> {
    const living = [...this.names.keys()].filter((id) => this.names.get(id));
    const name = `Write ${this.writes}`;
    if (random() * MOST_ACTIONS >= living.length) {
      const { id } = await connection.api<{ id: string }>("POST", "/quick-actions", {
        name,
        command: "true",
      });
      this.names.set(id, name);
    } else {
      const [id, deletes] = [pick(random, living), random() < 0.5];
      this.unanswered = [id, deletes ? undefined : name];
      await connection.api(
        deletes ? "DELETE" : "PUT",
        `/quick-actions/${id}`,
        deletes ? undefined : { name },
      );
      this.names.set(...this.unanswered);
      this.unanswered = undefined;
    }
    this.writes++;
  }

  /** After every restart, since a later write would hide a lost one. */
  async audit(app: App): Promise<void> {
    const list = await app.api<{ actions: { id: string; name: string }[]; problems?: unknown[] }>(
      "GET",
      "/quick-actions",
    );
    this.faults.push(...(list.problems ?? []).map((problem) => JSON.stringify(problem)));
    const stored = new Map(list.actions.map(({ id, name }) => [id, name]));
    for (const [id, name] of this.names) {
      const found = stored.get(id);
      const isUnanswered = this.unanswered?.[0] === id && this.unanswered[1] === found;
      if (found !== name && !isUnanswered)
        this.faults.push(`${id} is ${found ?? "gone"}, not ${name ?? "gone"}`);
      this.names.set(id, found);
    }
    this.unanswered = undefined;
  }

  check(): Check {
    return none("Action writes lost", this.faults, this.writes);
  }
}

export class PromptLedger {
  private readonly acknowledged: string[] = [];
  private readonly sessionId: string;
  private sent = 0;

  constructor(sessionId: string) {
    this.sessionId = sessionId;
  }

  async write(connection: Connection): Promise<void> {
    const text = `Prompt ${++this.sent}`;
    await connection.api("POST", `/sessions/${this.sessionId}/prompt`, { text });
    this.acknowledged.push(text);
  }

  async check(app: App): Promise<Check> {
    const path = `/sessions/${this.sessionId}/messages`;
    const messages = await everything<{ content?: { text: string }[] }>(app, path, "messages");
    const counts = new Map<string | undefined, number>();
    for (const text of messages.map(({ content }) => content?.[0].text))
      counts.set(text, (counts.get(text) ?? 0) + 1);
    const faults = this.acknowledged.filter((text) => counts.get(text) !== 1);
    return none("Prompts lost or doubled", faults, this.acknowledged.length);
  }
}
