import type { HistoryReply } from "../../../api/schemas/replies.ts";
import { compareText } from "../../../lib/collections.ts";
import { findingLabel } from "../../../model/findings.ts";
import { describeBytes } from "../../../model/quantity.ts";
import { describeChange } from "../../../model/wording.ts";
import type { Tone } from "../../components/tag.tsx";

export type Past = HistoryReply["containers"][number];

export interface PastEvent {
  at: string;
  tone: Tone;
  title: string;
  details: string[];
}

const VERDICTS = { resize: "Advised to resize", keep: "Advised to keep the values", withheld: "Advice withheld" };

function adviceEvent({ at, status, current, recommended, findings }: Past["advice"][number]): PastEvent {
  const changes = recommended ? describeChange(current, recommended) : [];
  const tone = status === "keep" ? "good" : "plain";
  return { at, tone, title: VERDICTS[status], details: [...changes, ...findings.map(findingLabel)] };
}

function killEvent({ at, pod, memoryLimitBytes: limit }: Past["kills"][number]): PastEvent {
  const title = limit === null ? "OOM killed" : `OOM killed at a limit of ${describeBytes(limit)}`;
  return { at, tone: "critical", title, details: [`Pod ${pod}`] };
}

/** Newest first. */
export function eventsOf({ advice, specChanges, kills }: Past): PastEvent[] {
  // The first entry is the spec as it was first seen, which is no change.
  const changes = specChanges.flatMap(({ at, resources }, index): PastEvent[] => {
    const before = specChanges[index - 1]?.resources;
    return before ? [{ at, tone: "info", title: "Resources changed", details: describeChange(before, resources) }] : [];
  });
  return [...advice.map(adviceEvent), ...changes, ...kills.map(killEvent)].sort((a, b) => compareText(b.at, a.at));
}
