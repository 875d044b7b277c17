import type { VNode } from "preact";
import { capitalised } from "../../../lib/text.ts";
import type { Check } from "../../../model/schemas/diagnosis.ts";
import { Icon } from "../../components/icon.tsx";
import { Prose } from "../../components/prose.tsx";

const WORST_FIRST = ["error", "warning", "info", "ok"];
const TONES = { error: "critical", warning: "warning", info: "info", ok: "good" } as const;

export function Checks({ checks }: { checks: readonly Check[] }): VNode {
  const sorted = checks.toSorted((a, b) => WORST_FIRST.indexOf(a.status) - WORST_FIRST.indexOf(b.status));
  return (
    <ul class="checks">
      {sorted.map(({ id, status, message, fix }, index) => (
        <li key={index}>
          <strong class={TONES[status]}>
            <Icon name={TONES[status]} />
            {capitalised(id.replaceAll("-", " "))}
            <span class="unseen">: {status}</span>
          </strong>
          <div>
            <Prose text={message} />
            {fix && (
              <p class="muted">
                <b>To fix it:</b> <Prose text={fix} />
              </p>
            )}
          </div>
        </li>
      ))}
    </ul>
  );
}
