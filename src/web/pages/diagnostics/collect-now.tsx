import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { write } from "../../api/write.ts";
import { ActionButton } from "../../components/action-button.tsx";

export function CollectNow(): VNode {
  const [asked, setAsked] = useState(false);
  const ask = async (): Promise<void> => {
    setAsked(false);
    setAsked(await write("collections", { method: "POST" }));
  };
  return (
    <>
      <span class="small muted" role="status">
        {asked && "A collection was asked for."}
      </span>
      <ActionButton work={ask}>Collect now</ActionButton>
    </>
  );
}
