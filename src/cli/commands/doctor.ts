import { windowEnd } from "../../config/common-options.ts";
import type { SourceSettings } from "../../config/source-options.ts";
import { ExplainedError } from "../../lib/errors.ts";
import { outputWidth, print, printable, printableJson, printableLines, wrap } from "../../lib/terminal.ts";
import type { Check, Diagnosis } from "../../model/schemas/diagnosis.ts";
import { diagnose, unreadable } from "../../pipeline/diagnose/diagnose.ts";
import { parseAddress } from "../../prometheus/address.ts";
import { openSource, resolveSources } from "../../prometheus/source.ts";
import type { Invocation } from "../commands.ts";
import { styled } from "../output/cells.ts";

type NamedDiagnosis = Diagnosis & { source: string };

const STYLES = { ok: "dim", info: "dim", warning: "yellow", error: "red" } as const;
const STATUS_WIDTH = 9;
const ID_WIDTH = 21;

/** Exits with 1 if any source has an error. */
export async function doctor({ options, config }: Invocation<"doctor">): Promise<number> {
  const at = windowEnd(options.at);
  const sources = await Promise.all(
    resolveSources(options, config).map((settings) => diagnoseSource(settings, at, options.namespace)),
  );
  const text = options.output === "json" ? printableJson({ sources }) : sources.map(describe).join("\n\n");
  await print(`${text}\n`);
  return sources.some(({ status }) => status === "error") ? 1 : 0;
}

async function diagnoseSource(settings: SourceSettings, at: number, namespaces: string[]): Promise<NamedDiagnosis> {
  const base = settings.knownAs ?? parseAddress(settings.prometheusUrl ?? "").base;
  const source = settings.sourceName ?? base;
  try {
    return { source, ...(await diagnose(openSource(settings), { at, namespaces })) };
  } catch (error) {
    // One source's certificate file must not hide the state of the others.
    if (!(error instanceof ExplainedError)) throw error;
    return { source, ...unreadable(base, at, error) };
  }
}

function describe({ source, address, at, status, blindSpots, checks }: NamedDiagnosis): string {
  const title = printable(`${source === address ? address : `${source} (${address})`} at ${at}`);
  const verdict = {
    ok: "This source is fit for advice.",
    warning:
      blindSpots.length > 0
        ? `This source is partly blind (${blindSpots.join(", ")}), so a scan holds back changes or cannot check them.`
        : "This source has warnings, so its advice may be poorer or withheld.",
    error: "This source is not fit for advice until the errors are fixed.",
  }[status];
  const order = Object.keys(STYLES);
  // The worst comes last, where a terminal leaves it in view.
  const sorted = checks.toSorted((a, b) => order.indexOf(a.status) - order.indexOf(b.status));
  // Neither wrapped nor indented, so that they can be pasted.
  const blocks = sorted.flatMap(({ lines }) => (lines ? [printableLines(lines), ""] : []));
  const ending = wrap(verdict, outputWidth());
  return [styled("bold", title), "", ...sorted.flatMap(describeCheck), "", ...blocks, ...ending].join("\n");
}

function describeCheck({ id, status, message, fix }: Check): string[] {
  const indent = STATUS_WIDTH + ID_WIDTH;
  const width = Math.max(40, outputWidth() - indent);
  const [first, ...rest] = [message, ...(fix ? [`Fix: ${fix}`] : [])].flatMap((text) => wrap(printable(text), width));
  const head = `${styled(STYLES[status], status.padEnd(STATUS_WIDTH))}${id.padEnd(ID_WIDTH)}`;
  return [`${head}${first}`, ...rest.map((line) => `${" ".repeat(indent)}${line}`)];
}
