import { type ChildProcess, spawn, spawnSync } from "node:child_process";
import { generateKeyPairSync, randomUUID } from "node:crypto";
import { once } from "node:events";
import { closeSync, mkdtempSync, openSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { freePort } from "../../src/demo/server-process.ts";

const HOST = "127.0.0.1";
const START_MS = 180_000;

export interface ApiServer {
  /** The environment in which kubectl and helm reach this server, and no other. */
  env: NodeJS.ProcessEnv;
  /** Gives kubectl's output, or throws its message. */
  kubectl(args: string[], input?: string): string;
  /** Starts another part of the cluster, which is stopped with the server. */
  start(program: string, flags: Record<string, unknown> | string[]): void;
  /** Throws, with the end of its log, if a part has exited. */
  checkRunning(): void;
  /** Deleted when the server stops. */
  folder: string;
  stop(): Promise<void>;
}

function writeKubeconfig(folder: string, server: string, token: string) {
  const path = join(folder, "kubeconfig");
  const config = {
    apiVersion: "v1",
    kind: "Config",
    clusters: [{ name: "test", cluster: { server, "certificate-authority": join(folder, "apiserver.crt") } }],
    users: [{ name: "test", user: { token } }],
    contexts: [{ name: "test", context: { cluster: "test", user: "test" } }],
    "current-context": "test",
  };
  writeFileSync(path, JSON.stringify(config), { mode: 0o600 });
  return path;
}

/**
 * A real kube-apiserver on a real etcd, both from PATH. It validates, defaults and admits objects.
 * There are no controllers and no kubelet, so a Deployment makes no pods and no pod runs.
 * With `serviceAccounts`, a pod needs an account that exists, and is given its token.
 */
export async function startApiServer({ serviceAccounts = false, flags = {} } = {}): Promise<ApiServer> {
  const folder = mkdtempSync(join(tmpdir(), "rightsizer-apiserver-"));
  const [clientPort, peerPort, port] = await Promise.all([freePort(), freePort(), freePort()]);
  const [clientUrl, peerUrl] = [`http://${HOST}:${clientPort}`, `http://${HOST}:${peerPort}`];
  const token = randomUUID();
  const [keyFile, tokenFile] = [join(folder, "key.pem"), join(folder, "tokens.csv")];
  const { privateKey } = generateKeyPairSync("rsa", { modulusLength: 2048 });
  writeFileSync(keyFile, privateKey.export({ type: "pkcs1", format: "pem" }));
  writeFileSync(tokenFile, `${token},test,test,system:masters\n`);
  const env = {
    ...process.env,
    KUBECONFIG: writeKubeconfig(folder, `https://${HOST}:${port}`, token),
    KUBECACHEDIR: join(folder, "cache"),
  };

  const logOf = (program: string) => join(folder, `${program}.log`);
  const logTail = (program: string) => readFileSync(logOf(program), "utf8").slice(-2000);
  const children: ChildProcess[] = [];
  let failure: string | undefined;
  function start(program: string, flags: Record<string, unknown> | string[]) {
    const args = Array.isArray(flags) ? flags : Object.entries(flags).map(([flag, value]) => `--${flag}=${value}`);
    // A file, since a pipe would fill up and stall the server while a test waits for kubectl.
    const log = openSync(logOf(program), "a");
    const child = spawn(program, args, { stdio: ["ignore", log, log] });
    closeSync(log);
    child.on("error", (error) => (failure ??= `${program} must be on PATH: ${error.message}`));
    child.on("exit", (code) => (failure ??= `${program} exited with ${code}:\n${logTail(program)}`));
    children.push(child);
  }

  function checkRunning() {
    if (failure) throw new Error(failure);
  }

  function kubectl(args: string[], input?: string) {
    const result = spawnSync("kubectl", args, { env, input, encoding: "utf8", maxBuffer: 64 << 20 });
    if (result.error) throw new Error(`kubectl must be on PATH: ${result.error.message}`, { cause: result.error });
    if (result.status !== 0) throw new Error(result.stderr);
    return result.stdout;
  }

  async function stop() {
    const running = children.filter((child) => child.pid && child.exitCode === null && child.signalCode === null);
    await Promise.all(running.map((child) => child.kill("SIGKILL") && once(child, "exit")));
    rmSync(folder, { recursive: true, force: true });
  }

  start("etcd", {
    "data-dir": join(folder, "etcd"),
    "listen-client-urls": clientUrl,
    "advertise-client-urls": clientUrl,
    "listen-peer-urls": peerUrl,
    "initial-advertise-peer-urls": peerUrl,
    "initial-cluster": `default=${peerUrl}`,
    "unsafe-no-fsync": true,
  });
  start("kube-apiserver", {
    "etcd-servers": clientUrl,
    "bind-address": HOST,
    "advertise-address": HOST,
    "endpoint-reconciler-type": "none",
    "secure-port": port,
    "cert-dir": folder,
    "token-auth-file": tokenFile,
    "authorization-mode": "RBAC",
    "service-account-issuer": `https://${HOST}:${port}`,
    "service-account-key-file": keyFile,
    "service-account-signing-key-file": keyFile,
    "service-cluster-ip-range": "10.0.0.0/24",
    // No controller creates the default service accounts that this plugin asks for.
    ...(!serviceAccounts && { "disable-admission-plugins": "ServiceAccount" }),
    ...flags,
  });

  const deadline = Date.now() + START_MS;
  for (;;) {
    await sleep(500);
    try {
      kubectl(["get", "--raw=/readyz", "--request-timeout=5s"]);
      kubectl(["get", "namespace", "default"]);
      return { env, kubectl, start, checkRunning, folder, stop };
    } catch (error) {
      if (!failure && Date.now() < deadline && !(error as Error).cause) continue;
      const cause = failure ?? `${error}\n${logTail("kube-apiserver")}`;
      await stop();
      throw new Error(`kube-apiserver did not start: ${cause}`);
    }
  }
}
