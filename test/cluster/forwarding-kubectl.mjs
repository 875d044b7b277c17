// The real kubectl, but for `port-forward`, which needs a kubelet. In the folder FORWARDS, a file named after a pod
// holds the local port that stands for it, and `log` gets a line for each forward.
import { spawnSync } from "node:child_process";
import { appendFileSync, existsSync, readFileSync } from "node:fs";
import { connect, createServer } from "node:net";
import { basename, join } from "node:path";

const { REAL_KUBECTL, FORWARDS } = process.env;
const args = process.argv.slice(2);
if (args[0] !== "port-forward") process.exit(spawnSync(REAL_KUBECTL, args, { stdio: "inherit" }).status ?? 1);

function fail(message) {
  console.error(`error: ${message}`);
  process.exit(1);
}

const portFile = join(FORWARDS, basename(args[1]));
if (!existsSync(portFile)) fail("error upgrading connection: pod does not exist");
appendFileSync(join(FORWARDS, "log"), `${JSON.stringify({ pid: process.pid, args })}\n`);
const server = createServer((client) => {
  console.log(`Handling connection for ${server.address().port}`);
  const pod = connect(Number(readFileSync(portFile, "utf8")), "127.0.0.1");
  pod.on("error", () => fail("lost connection to pod"));
  client.on("error", () => pod.destroy());
  client.pipe(pod).pipe(client);
}).listen(0, "127.0.0.1", () =>
  console.log(`Forwarding from 127.0.0.1:${server.address().port} -> ${args[2].slice(1)}`),
);
