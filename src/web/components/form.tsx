import type { ComponentChildren, VNode } from "preact";
import type { Action } from "../api/use-action.ts";

interface FormProps {
  action: Action;
  onSubmit(form: FormData): Promise<void>;
  buttons: ComponentChildren;
  children: ComponentChildren;
}

export function Form({ action, onSubmit, buttons, children }: FormProps): VNode {
  return (
    <form
      class="stack"
      onSubmit={(event) => {
        event.preventDefault();
        const form = new FormData(event.currentTarget);
        void action.run(() => onSubmit(form));
      }}
    >
      {children}
      {action.error && (
        <p class="error" role="alert">
          {action.error}
        </p>
      )}
      <div class="form-buttons">{buttons}</div>
    </form>
  );
}
