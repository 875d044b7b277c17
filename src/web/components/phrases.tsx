import type { VNode } from "preact";
import { capitalised } from "../../lib/text.ts";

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
