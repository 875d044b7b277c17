import type { ComponentChildren, VNode } from "preact";
import { useLayoutEffect } from "preact/hooks";

interface PageProps {
  title: string;
  /** Links to the pages above this one. */
  trail?: ComponentChildren;
  about?: ComponentChildren;
  tools?: ComponentChildren;
  children: ComponentChildren;
}

export function Page({ title, trail, about, tools, children }: PageProps): VNode {
  useLayoutEffect(() => {
    document.title = `${title} · rightsizer`;
  }, [title]);
  return (
    <>
      <div class="page-head">
        <div>
          {trail && (
            <nav class="trail" aria-label="Breadcrumb">
              {trail}
            </nav>
          )}
          <h1 tabindex={-1}>{title}</h1>
          {about && <div class="about">{about}</div>}
        </div>
        {tools && <div class="tools">{tools}</div>}
      </div>
      {children}
    </>
  );
}
