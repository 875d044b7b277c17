import type { VNode } from "preact";
import { capitalised } from "../../lib/text.ts";
import type { Recommendation } from "../../model/schemas/recommendation.ts";
import { Tag } from "./tag.tsx";

const TONES = { resize: "info", keep: "good", withheld: "plain" } as const;

export function StatusTag({ item: { status, snooze } }: { item: Recommendation }): VNode {
  return snooze ? <Tag tone="info">Snoozed</Tag> : <Tag tone={TONES[status]}>{capitalised(status)}</Tag>;
}
