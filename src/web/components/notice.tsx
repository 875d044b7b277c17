import type { ComponentChildren, VNode } from "preact";
import { Icon } from "./icon.tsx";
import type { Tone } from "./tag.tsx";

interface NoticeProps {
  tone: Tone;
  title?: string;
  action?: ComponentChildren;
  children: ComponentChildren;
}

export function Notice({ tone, title, action, children }: NoticeProps): VNode {
  return (
    <div class={`notice ${tone}`}>
      <Icon name={tone} />
      <div>
        {title && <strong>{title}</strong>}
        <div>{children}</div>
      </div>
      {action}
    </div>
  );
}
