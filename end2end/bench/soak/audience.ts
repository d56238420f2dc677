// The fifty live clients: forty that read, and ten that come, stall and go.

import type { Socket } from "node:net";

import type { App } from "../tools/app.ts";
import { backlog } from "../tools/processes.ts";
import { PRINT_TICK } from "../tools/ticks.ts";
import { followRun, tickDelays, watchSession } from "./clients.ts";

/** More than the kernel buffers for a socket, so that a stalled follower blocks the server's writes at once. */
const PREFACE_BYTES = 16_000_000;
const TICKER = `yes 'Some output to begin with.' | head -c ${PREFACE_BYTES}; echo; while :; do ${PRINT_TICK}; done`;

const several = (count: number, open: (index: number) => Promise<Socket>) =>
  Promise.all(Array.from({ length: count }, (_, index) => open(index)));

/** WebSockets watch the busy sessions. Event streams follow one run that ticks for as long as they stay. */
export async function gatherAudience(app: App, sessions: string[]) {
  const ticker = await app.add({ name: "Ticker", command: TICKER, longRunning: true });
  const { runId } = await app.run(ticker, { sessionId: app.sessionId });
  const watch = (index: number) => watchSession(app, sessions[index % sessions.length]);
  const timedSocket = await watchSession(app, app.sessionId);
  const followers = await several(10, () => followRun(app, runId, PREFACE_BYTES));
  const healthy = [timedSocket, ...followers, ...(await several(29, watch))].map((socket) =>
    socket.resume(),
  );
  const [socketDelays, streamDelays] = [timedSocket, followers[0]].map(tickDelays);
  let stalled: Socket[] = [];
  let bytesRead = healthy.map(() => 0);

  return {
    async setStalled(wanted: boolean) {
      if (!wanted) stalled.splice(0).forEach((socket) => socket.destroy());
      else if (stalled.length === 0) {
        stalled = [
          ...(await several(6, watch)),
          ...(await several(4, () => followRun(app, runId, 0))),
        ];
      }
    },

    /** What happened since the last call. */
    take() {
      const silent = healthy.filter(
        (socket, index) => socket.destroyed || socket.bytesRead === bytesRead[index],
      );
      bytesRead = healthy.map((socket) => socket.bytesRead);
      return {
        socketDelays: socketDelays.splice(0),
        streamDelays: streamDelays.splice(0),
        healthy: healthy.length,
        silent: silent.length,
        stalled: stalled.length,
        backedUp: stalled.filter(
          (socket) => backlog(Number(socket.remotePort), Number(socket.localPort)) > 0,
        ).length,
      };
    },

    async leave() {
      [...healthy, ...stalled].forEach((socket) => socket.destroy());
      await app.api("POST", `/runs/${runId}/cancel`);
    },
  };
}
