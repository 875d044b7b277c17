import type { KubeOptions } from "../config/kube-options.ts";
import type { SourceSettings } from "../config/source-options.ts";
import { ExplainedError } from "../lib/errors.ts";
import { note } from "../lib/terminal.ts";

type SourceChoice = Partial<KubeOptions & SourceSettings & { from: string }>;

/** With `--kube-context`, runs a command as if it had been given the URL of a port that is forwarded while it runs. */
export async function withKubeSource(
  options: SourceChoice,
  run: (options: SourceChoice) => Promise<number>,
): Promise<number> {
  const { kubeContext, kubeService, prometheusUrl, prometheusGzip, from } = options;
  if (kubeService && kubeContext === undefined) throw new ExplainedError("--kube-service goes with --kube-context.");
  // Advice that comes --from elsewhere needs no source.
  if (kubeContext === undefined || from !== undefined) return run(options);
  // Neither wins, since credentials that are meant for the URL would go to the other server.
  if (prometheusUrl !== undefined) {
    throw new ExplainedError(
      "--kube-context and --prometheus-url are both set, by a flag, a variable or the config file. Keep one.",
    );
  }
  const { forwardSource } = await import("../kube/forwarded-source.ts");
  const { context, url, knownAs, close } = await forwardSource(kubeContext, kubeService, note);
  // The URL is on this machine, but the server is not.
  const gzip = prometheusGzip === "never" ? "never" : "always";
  return run({ ...options, kubeContext: context, prometheusUrl: url, knownAs, prometheusGzip: gzip }).finally(close);
}
