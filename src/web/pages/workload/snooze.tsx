import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { Recommendation } from "../../../model/schemas/recommendation.ts";
import { write } from "../../api/write.ts";
import { ActionButton } from "../../components/action-button.tsx";
import { Icon } from "../../components/icon.tsx";
import { Notice } from "../../components/notice.tsx";
import { useService } from "../../shell/service.ts";
import { SnoozeDialog } from "./snooze-dialog.tsx";

export function SnoozeButton({ item, alone }: { item: Recommendation; alone: boolean }): VNode {
  const [open, setOpen] = useState(false);
  return (
    <>
      <button type="button" class="button" onClick={() => setOpen(true)}>
        <Icon name="plain" /> Snooze
      </button>
      {open && <SnoozeDialog item={item} alone={alone} onClose={() => setOpen(false)} />}
    </>
  );
}

export function SnoozeNotice({ item: { snooze } }: { item: Recommendation }): VNode | null {
  const { time } = useService();
  if (!snooze) return null;
  return (
    <Notice
      tone="plain"
      title={`Snoozed until ${time(snooze.until)}${snooze.by ? ` by ${snooze.by}` : ""}`}
      action={
        <ActionButton work={() => write(`snoozes/${snooze.id}`, { method: "DELETE" })}>End the snooze</ActionButton>
      }
    >
      {snooze.reason}
    </Notice>
  );
}
