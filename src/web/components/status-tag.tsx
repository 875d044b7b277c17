import type { VNode } from "preact";
import type { Item } from "../../api/schemas/replies.ts";
import { capitalised } from "../../lib/text.ts";
import { Tag } from "./tag.tsx";

const TONES = { resize: "info", keep: "good", withheld: "plain" } as const;

export function StatusTag({ item: { status, snooze } }: { item: Item }): VNode {
  return snooze ? <Tag tone="info">Snoozed</Tag> : <Tag tone={TONES[status]}>{capitalised(status)}</Tag>;
}
