import { ExplainedError } from "../../lib/errors.ts";
import { outputWidth, print } from "../../lib/terminal.ts";
import type { Recommendation } from "../../model/schemas/recommendation.ts";
import { workloadKey } from "../../model/workload.ts";
import type { Scan } from "../../pipeline/scan.ts";
import type { Invocation } from "../commands.ts";
import { DATA_FORMATS, printWhole } from "../output/formats.ts";
import { withScan } from "../with-scan.ts";
import { findWorkload, parseReference, type WorkloadReference } from "../workload-reference.ts";

export async function explain({ options, config, args }: Invocation<"explain">): Promise<number> {
  const reference = parseReference(args[0] ?? "", options.namespace);
  await withScan(
    { options: { ...options, namespace: [reference.namespace] }, config },
    async (scan) => {
      const items = await adviceFor(scan, reference, options.cluster);
      if (options.output !== "text") return printWhole(DATA_FORMATS[options.output](scan, [items]));
      const { explanation } = await import("../output/explanation.ts");
      return print(explanation(items, scan.window, outputWidth(), config.prices.currency));
    },
    { partial: true },
  );
  return 0;
}

async function adviceFor(
  scan: Scan,
  reference: WorkloadReference,
  cluster: string | undefined,
): Promise<Recommendation[]> {
  const key = workloadKey(findWorkload(scan.workloads, reference, cluster));
  const items: Recommendation[] = [];
  for await (const batch of scan.items((workload) => workloadKey(workload) === key)) items.push(...batch);
  const name = `${reference.namespace}/${reference.name}`;
  if (items.length === 0)
    throw new ExplainedError(`${name} gets no advice, because of \`exclude\` in the config file.`);
  const chosen = items.filter(({ container }) => (reference.container ?? container) === container);
  if (chosen.length > 0) return chosen;
  const containers = items.map(({ container }) => container).join(", ");
  throw new ExplainedError(`${name} has no advised container named ${reference.container}. It has ${containers}.`);
}
