import type { ComponentChildren, VNode } from "preact";
import { type Loadable, refresh } from "../api/use-api.ts";

interface LoadedProps<Reply> {
  from: Loadable<Reply>;
  children(reply: Reply): ComponentChildren;
}

/** Shows a reply, or in its place that it is loading or why it failed. */
export function Loaded<Reply>({ from: { data, error, loading }, children }: LoadedProps<Reply>): VNode {
  if (data !== undefined) {
    return (
      <div class="loaded" aria-busy={loading}>
        {children(data)}
      </div>
    );
  }
  if (!error) return <div class="loading" role="status" aria-label="Loading" aria-busy="true" />;
  return (
    <div role="alert">
      <Empty title={error.status === 404 ? "Not found" : "This could not be loaded"}>
        <p>{error.message}</p>
        {error.status !== 400 && error.status !== 404 && (
          <button type="button" class="button" onClick={refresh}>
            Try again
          </button>
        )}
      </Empty>
    </div>
  );
}

export function Empty({ title, children }: { title: string; children?: ComponentChildren }): VNode {
  return (
    <div class="empty">
      <strong>{title}</strong>
      {children && <div class="muted">{children}</div>}
    </div>
  );
}
