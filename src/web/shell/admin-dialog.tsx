import type { VNode } from "preact";
import { adminQuestion } from "../api/write.ts";
import { Dialog, DialogButtons } from "../components/dialog.tsx";
import { useShared } from "../shared-value.ts";
import { TokenForm } from "./token-form.tsx";

export function AdminDialog(): VNode | null {
  const answer = useShared(adminQuestion);
  if (!answer) return null;
  return (
    <Dialog title="This needs the admin token" onClose={() => answer(false)}>
      <p class="muted">
        Changes need the token given as <code>--admin-token</code>. It is kept until you close this tab.
      </p>
      <TokenForm needs="admin" onAccepted={() => answer(true)}>
        <DialogButtons confirm="Continue" />
      </TokenForm>
    </Dialog>
  );
}
