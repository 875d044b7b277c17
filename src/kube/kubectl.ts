import { spawn } from "node:child_process";
import { once } from "node:events";
import { text } from "node:stream/consumers";
import { codeOf, ExplainedError, messageOf } from "../lib/errors.ts";
import { oneLine } from "../lib/text.ts";

/** A kubectl that takes this long may be waiting for its user to sign in, so its words are then passed on. */
const QUIET_MS = 3000;
const MAX_QUOTE_LENGTH = 300;

export type Notify = (text: string) => void;

/** Its message is kubectl's own. The caller adds what was tried, and the next step. */
export class KubectlError extends ExplainedError {}

/** What kubectl said as it ended, as one short line, without its log lines. */
export function lastWords(stderr: string): string {
  const said = oneLine(stderr.replace(/^[IWE]\d{4} .*/gm, "")).trim();
  const line = said.replace(/^error: |[.?]$/g, "") || "kubectl ended without a message";
  return line.length > MAX_QUOTE_LENGTH
    ? `${line.slice(0, MAX_QUOTE_LENGTH / 2)} … ${line.slice(-MAX_QUOTE_LENGTH / 2)}`
    : line;
}

/** Runs the user's own kubectl, with no shell between, and resolves to its output. */
async function runKubectl(args: string[], notify: Notify): Promise<string> {
  const child = spawn("kubectl", args, { stdio: [process.stdin.isTTY ? "inherit" : "ignore", "pipe", "pipe"] });
  let stderr = "";
  child.stderr.setEncoding("utf8").on("data", (chunk: string) => {
    stderr += chunk;
  });
  const slow = setTimeout(() => {
    if (stderr) notify(stderr.trimEnd());
    child.stderr.on("data", (chunk: string) => notify(chunk.trimEnd()));
  }, QUIET_MS);
  const [stdout, [code]] = await Promise.all([text(child.stdout), once(child, "close")])
    .catch((error) => {
      const cause = codeOf(error) === "ENOENT" ? "it is not on PATH" : messageOf(error);
      throw new ExplainedError(`--kube-context needs kubectl, but ${cause}. Install it, or give --prometheus-url.`);
    })
    .finally(() => clearTimeout(slow));
  if (code !== 0) throw new KubectlError(lastWords(stderr));
  return stdout;
}

/** kubectl, held to one context, so that a `use-context` in another terminal changes nothing. */
export class Kubectl {
  readonly context: string;
  readonly #notify: Notify;

  private constructor(context: string, notify: Notify) {
    this.context = context;
    this.#notify = notify;
  }

  /** Takes the current context unless one is named. */
  static async open(named: string | undefined, notify: Notify): Promise<Kubectl> {
    const read = (...args: string[]): Promise<string> => runKubectl(["config", ...args], notify);
    const contexts = (await read("get-contexts", "--output=name")).split(/\r?\n/).filter(Boolean);
    const context = named ?? (await read("current-context").catch(() => "")).trim();
    if (contexts.includes(context)) return new Kubectl(context, notify);
    const problem = context ? `kubectl has no context ${context}.` : "kubectl has no current context.";
    const step =
      contexts.length > 0
        ? `Give --kube-context one of: ${contexts.join(", ")}.`
        : "Check KUBECONFIG, or give --prometheus-url.";
    throw new ExplainedError(`${problem} ${step}`);
  }

  /** Each value is joined to its flag, so that none can pass for a flag itself. */
  argsOf(words: string[], flags: Record<string, string>): string[] {
    return [
      ...words,
      ...Object.entries({ context: this.context, ...flags }).map(([flag, value]) => `--${flag}=${value}`),
    ];
  }

  async get<Reply>(resource: string, flags: Record<string, string>): Promise<Reply> {
    const args = this.argsOf(["get", resource], { ...flags, output: "json", "request-timeout": "30s" });
    return JSON.parse(await runKubectl(args, this.#notify));
  }
}
