import type { ComponentChildren, VNode } from "preact";
import type { Tone } from "./tag.tsx";

export function Stats({ children }: { children: ComponentChildren }): VNode {
  return <div class="card stats">{children}</div>;
}

interface StatProps {
  label?: string;
  value: ComponentChildren;
  unit?: string;
  tone?: Tone;
  href?: string;
  children?: ComponentChildren;
}

export function Stat({ label, value, unit, tone = "plain", href, children }: StatProps): VNode {
  const content = (
    <>
      {label && <span class="stat-label">{label}</span>}
      <span class="stat-figure">
        <span class={`stat-value ${tone}`}>{value}</span> {unit && <span class="muted">{unit}</span>}
      </span>
      {children && <span class="small muted">{children}</span>}
    </>
  );
  return href ? (
    <a class="stat" href={href}>
      {content}
    </a>
  ) : (
    <div class="stat">{content}</div>
  );
}
