// What /proc says of the server and of what it started.

import { readFileSync, readdirSync, readlinkSync } from "node:fs";

/** In bytes. VmRSS is the present size, VmHWM its peak, and RssAnon the part that is not mapped files. */
export function memory(pid: number, field: "VmRSS" | "VmHWM" | "RssAnon"): number {
  const status = readFileSync(`/proc/${pid}/status`, "utf8");
  return Number(new RegExp(`^${field}:\\s+(\\d+)`, "m").exec(status)?.[1]) * 1024;
}

export const descriptors = (pid: number) => readdirSync(`/proc/${pid}/fd`).length;

function processes(test: (pid: number) => boolean): number[] {
  return readdirSync("/proc")
    .map(Number)
    .filter((pid) => {
      try {
        return pid > 0 && test(pid);
      } catch {
        // It has just ended, or is another user's.
        return false;
      }
    });
}

export const workingIn = (folder: string) =>
  processes((pid) => readlinkSync(`/proc/${pid}/cwd`) === folder);

export const zombiesOf = (parent: number) =>
  processes((pid) => readFileSync(`/proc/${pid}/stat`, "utf8").includes(`) Z ${parent} `));

/** The bytes that the server has written to a client on loopback, and that wait for the client to read. */
export function backlog(serverPort: number, clientPort: number): number {
  const address = (port: number) => `0100007F:${port.toString(16).toUpperCase().padStart(4, "0")}`;
  const line = new RegExp(`${address(serverPort)} ${address(clientPort)} \\w+ (\\w+):`);
  return parseInt(line.exec(readFileSync("/proc/net/tcp", "utf8"))?.[1] ?? "0", 16);
}
