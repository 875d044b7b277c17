import { SharedValue } from "../shared-value.ts";
import { recall, remember } from "../storage.ts";

type Theme = "light" | "dark";

const systemIsDark = matchMedia("(prefers-color-scheme: dark)");
const systemTheme = (): Theme => (systemIsDark.matches ? "dark" : "light");

export const theme = new SharedValue<Theme>("light");

function apply(value = (recall("localStorage", "theme") as Theme | null) ?? systemTheme()): void {
  document.documentElement.style.colorScheme = value;
  theme.value = value;
}

apply();
systemIsDark.addEventListener("change", () => apply());

/** Switching back to the system's theme follows the system again. */
export function switchTheme(): void {
  const other = theme.value === "dark" ? "light" : "dark";
  remember("localStorage", "theme", other === systemTheme() ? null : other);
  apply(other);
}
