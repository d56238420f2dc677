// What the server holds, read through REST, to check against what a page shows.

import type { App } from "./app.ts";
import type { Server } from "./server.ts";

export async function actions(server: Server) {
  type Action = Record<string, unknown> & { id: string; name: string };
  return (await server.api<{ actions: Action[] }>("GET", "/quick-actions")).actions;
}

export async function runs(server: Server) {
  return (await server.api<{ runs: { runId: string; status: string }[] }>("GET", "/runs")).runs;
}

export async function projectId(server: Server) {
  return (await server.api<{ projects: { id: string }[] }>("GET", "/projects")).projects[0].id;
}

export async function prompts(server: Server, sessionId: string) {
  type Message = { role: string; content: { text: string }[] };
  const { messages } = await server.api<{ messages: Message[] }>(
    "GET",
    `/sessions/${sessionId}/messages`,
  );
  return messages.filter(({ role }) => role === "user").map(({ content }) => content[0].text);
}

/** Whatever was pressed before has reached the server once this run has. Gives the other runs. */
export async function runsSoFar(app: App) {
  await app.server.add({ name: "Marker", command: "true" });
  await app.run("Marker");
  return (await runs(app.server)).slice(1);
}
