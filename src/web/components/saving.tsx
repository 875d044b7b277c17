import type { VNode } from "preact";
import { useService } from "../shell/service.ts";

/** A negative amount is a needed increase, and says so in a word, since a sign could be read either way. */
export function Saving({ amount }: { amount: number }): VNode {
  const { money } = useService();
  if (Math.abs(amount) < 0.005) return <span class="faint">–</span>;
  return amount > 0 ? <span class="saving">{money(amount)}</span> : <span class="increase">adds {money(-amount)}</span>;
}
