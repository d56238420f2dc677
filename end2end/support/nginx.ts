import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { userInfo } from "node:os";
import { join } from "node:path";

import { expect } from "@playwright/test";

import type { Server } from "./server.ts";

/** The name in nginx.conf. The tests lead it to loopback themselves. */
export const HOST = "actions.example.com";

/** Serves nginx.conf in front of the server, changing only its ports and where the certificate is. */
export async function startNginx(server: Server) {
  const folder = join(server.scratch, "nginx");
  const port = await freePort();
  const site = readFileSync(join(import.meta.dirname, "nginx.conf"), "utf8")
    .replace("listen 443", `listen 127.0.0.1:${port}`)
    .replace("http://127.0.0.1:3000", server.url)
    .replaceAll("/etc/ssl/quick-actions", folder);
  const temporary = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map(
    (use) => `${use}_temp_path ${use};`,
  );
  const user = userInfo().uid === 0 ? "user root;" : "";
  const main = `daemon off; ${user} pid nginx.pid; events {} http { ${temporary.join(" ")}\n${site} }`;
  server.write(join(folder, "nginx.conf"), main);

  const key = "-newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -keyout privkey.pem";
  const request = `req -x509 ${key} -subj /CN=${HOST} -out fullchain.pem`;
  execFileSync("openssl", request.split(" "), { cwd: folder, stdio: "pipe" });

  const env = { PATH: `${process.env.PATH}:/usr/sbin` };
  const nginx = spawn("nginx", ["-p", folder, "-c", "nginx.conf", "-e", "stderr"], {
    env,
    stdio: "inherit",
  });
  const exited = once(nginx, "exit");
  await expect.poll(() => existsSync(join(folder, "nginx.pid"))).toBe(true);
  return {
    port,
    url: `https://${HOST}:${port}`,
    certificate: readFileSync(join(folder, "fullchain.pem")),
    async stop() {
      nginx.kill();
      await exited;
    },
  };
}

async function freePort(): Promise<number> {
  const listener = createServer().listen(0, "127.0.0.1");
  await once(listener, "listening");
  const { port } = listener.address() as AddressInfo;
  await once(listener.close(), "close");
  return port;
}
