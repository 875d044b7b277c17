import { SharedValue } from "../shared-value.ts";
import { recall, remember } from "../storage.ts";

export const token = new SharedValue(recall("sessionStorage", "token") ?? recall("localStorage", "token"));

/** For this tab, and with `lasting` for the browser. */
export function keepToken(value: string, lasting: boolean): void {
  remember("sessionStorage", "token", value);
  if (lasting) remember("localStorage", "token", value);
  token.value = value;
}

export function forgetToken(): void {
  remember("sessionStorage", "token", null);
  remember("localStorage", "token", null);
  location.reload();
}
