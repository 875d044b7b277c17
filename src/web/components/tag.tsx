import type { ComponentChildren, VNode } from "preact";

export type Tone = "plain" | "good" | "info" | "warning" | "critical";

export function Tag({ tone, title, children }: { tone: Tone; title?: string; children: ComponentChildren }): VNode {
  return (
    <span class={`tag ${tone}`} title={title}>
      {children}
    </span>
  );
}
