import type { VNode } from "preact";
import { Brand } from "./brand.tsx";
import { TokenForm } from "./token-form.tsx";

export function SignIn(): VNode {
  return (
    <main class="sign-in">
      <Brand />
      <div class="card padded stack">
        <h1>Sign in</h1>
        <p class="muted">
          Enter the token that this server was started with: <code>--api-token</code> to read, or{" "}
          <code>--admin-token</code> to make changes too.
        </p>
        <TokenForm needs="read">
          <button type="submit" class="button primary">
            Sign in
          </button>
        </TokenForm>
      </div>
    </main>
  );
}
