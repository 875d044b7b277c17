import type { VNode } from "preact";
import { capitalised } from "../../lib/text.ts";

const LITERALS = /(`[^`\n]+`|(?<![\w-])--[a-z](?:[\w.-]*\w)?)/;

/** A message from the server, with its flags and backquoted words set as code. */
export function Prose({ text }: { text: string }): VNode {
  const parts = text.split(LITERALS);
  return <>{parts.map((part, index) => (index % 2 ? <code key={index}>{part.replaceAll("`", "")}</code> : part))}</>;
}

/** Short texts in a row, which breaks between them rather than inside one. */
export function Phrases({ of, class: className = "" }: { of: readonly string[]; class?: string }): VNode {
  return (
    <div class={`phrases ${className}`}>
      {of.map((phrase, index) => (
        <span key={index}>{capitalised(phrase)}</span>
      ))}
    </div>
  );
}
