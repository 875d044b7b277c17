import { readFileSync } from "node:fs";
import { packagePath } from "../lib/package-root.ts";

const templates = new Map<string, string>();

function template(name: string): string {
  let text = templates.get(name);
  if (text === undefined) {
    const lines = readFileSync(packagePath(`queries/${name}.promql`), "utf8").split("\n");
    text = lines
      .map((line) => line.trim())
      .filter((line) => line !== "" && !line.startsWith("#"))
      .join(" ");
    templates.set(name, text);
  }
  return text;
}

/** Fills the `$slots` of `queries/NAME.promql`. Slots hold PromQL: pass outside text through `matcher`. */
export function promql(name: string, slots: Record<string, string | number> = {}): string {
  const filled = template(name).replace(/(, )?\$([a-zA-Z]+)/g, (_, comma: string | undefined, slot: string) => {
    const value = slots[slot];
    if (value === undefined) throw new Error(`queries/${name}.promql has an unfilled slot $${slot}`);
    return value === "" ? "" : `${comma ?? ""}${value}`;
  });
  return filled.trim();
}

export function matcher(label: string, operator: "=" | "!=" | "=~" | "!~", value: string): string {
  // PromQL strings follow Go's escapes, which include all of JSON's. Its parser refuses a bare U+FFFD.
  return `${label}${operator}${JSON.stringify(value).replaceAll("\uFFFD", "\\ufffd")}`;
}

export function escapeRegex(text: string): string {
  return text.replace(/[\\.+*?()|[\]{}^$]/g, "\\$&");
}

/** Matches exactly these values. */
export function anyOf(label: string, values: readonly string[]): string {
  const [only] = values;
  if (only !== undefined && values.length === 1) return matcher(label, "=", only);
  return matcher(label, "=~", values.map(escapeRegex).join("|"));
}

export function joinMatchers(...matchers: string[]): string {
  return matchers.filter((text) => text !== "").join(", ");
}
