import type { ComponentChildren, VNode } from "preact";

interface CardProps {
  title: string;
  about?: ComponentChildren;
  tools?: ComponentChildren;
  children: ComponentChildren;
}

export function Card({ title, about, tools, children }: CardProps): VNode {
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
