import type { VNode } from "preact";

const LITERALS = /(`[^`\n]+`|(?<![\w-])--[a-z](?:[\w.-]*\w)?)/;

/** A message from the server, with its flags and backquoted words set as code. */
export function Prose({ text }: { text: string }): VNode {
  const parts = text.split(LITERALS);
  return <>{parts.map((part, index) => (index % 2 ? <code key={index}>{part.replaceAll("`", "")}</code> : part))}</>;
}
