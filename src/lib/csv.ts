import { type Options, stringify } from "csv-stringify/sync";
import { oneLine } from "./text.ts";

/** CSV whose text stays text in a spreadsheet and a terminal. A column may name a nested field, as in `current.cpu`. */
export function toCsv(records: object[], options: Pick<Options, "columns" | "header">): string {
  return stringify(records, {
    ...options,
    cast: {
      // `escape_formulas` would turn negative numbers into text too.
      string: (text) => oneLine(text).replace(/^\s*[=+\-@＝＋－＠]/, "'$&"),
      boolean: String,
    },
    // Some locales split cells at a semicolon.
    quoted_match: /[;']/,
  });
}
