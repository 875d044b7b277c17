/** HTML that is already escaped. */
export class Markup {
  constructor(readonly source: string) {}
}

type Value = Markup | string | number | false | undefined | Value[];

/** Escapes every value that is not itself `Markup`, so that no text can be forgotten. */
export function html(strings: TemplateStringsArray, ...values: Value[]): Markup {
  return new Markup(String.raw({ raw: strings }, ...values.map(sourceOf)));
}

function sourceOf(value: Value): string {
  if (value instanceof Markup) return value.source;
  if (Array.isArray(value)) return value.map(sourceOf).join("");
  if (value === false || value === undefined) return "";
  return String(value).replace(/[&<>"']/g, (mark) => `&#${mark.charCodeAt(0)};`);
}
