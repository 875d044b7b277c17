import type { ComponentChildren, VNode } from "preact";

interface Props {
  title: string;
  about?: ComponentChildren;
  tools?: ComponentChildren;
  children: ComponentChildren;
}

export function Card({ title, about, tools, children }: Props): VNode {
  return (
    <section class="card" aria-label={title}>
      <div class="card-head">
        <div>
          <h2>{title}</h2>
          {about && <p class="small muted">{about}</p>}
        </div>
        {tools && <div class="tools">{tools}</div>}
      </div>
      {children}
    </section>
  );
}
