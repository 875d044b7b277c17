import { cutFields, isLimit } from "./resources.ts";
import type { Outcome } from "./schemas/outcome.ts";

/** A request was raised, and not on advice. */
export function takesCapacityBack({ adoption, from, to }: Outcome): boolean {
  return adoption === "unrelated" && cutFields(to, from).some((field) => !isLimit(field));
}
