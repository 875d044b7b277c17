import type { ComponentChildren, VNode } from "preact";
import type { DiagnosticsReply } from "../../api/schemas/replies.ts";
import { getJson } from "../api/client.ts";
import { keepToken } from "../api/token.ts";
import { useAction } from "../api/use-action.ts";
import { Form } from "../components/form.tsx";

interface TokenFormProps {
  needs: DiagnosticsReply["access"];
  onAccepted?(): void;
  /** The buttons. */
  children: ComponentChildren;
}

/** Keeps a token only once the server has accepted it. */
export function TokenForm({ needs, onAccepted, children }: TokenFormProps): VNode {
  const action = useAction();
  const submit = async (form: FormData): Promise<void> => {
    const token = String(form.get("token")).trim();
    if (!/^[!-~]+$/.test(token)) throw new Error("The token is not valid: it has a space or a special character.");
    const { access } = await getJson<DiagnosticsReply>("diagnostics", { token });
    if (needs === "admin" && access !== "admin") throw new Error("This is not the admin token.");
    keepToken(token, form.has("lasting"));
    onAccepted?.();
  };
  return (
    <Form action={action} onSubmit={submit} buttons={children}>
      <label class="field">
        {needs === "admin" ? "Admin token" : "API token"}
        <input name="token" type="password" autocomplete="current-password" required ref={focusOnce} />
      </label>
      {needs === "read" && (
        <label class="check">
          <input name="lasting" type="checkbox" /> Remember it in this browser
        </label>
      )}
    </Form>
  );
}

function focusOnce(input: HTMLInputElement | null): void {
  input?.focus();
}
