import type { ParsedNode } from "yaml";
import { commentFor, type Reason, splitComment } from "./comments.ts";
import type { YamlPair } from "./document.ts";
import { lineEnd, type Splice } from "./text.ts";

/** Splices that take a pair out of its mapping. In block style its line is left with the comments and the reason. */
export function removeKey(text: string, { map, pair }: YamlPair, { label, reason }: Reason): Splice[] {
  const [start, end] = [pair.key.range[0], (pair.value as ParsedNode).range[1]];
  const inner = /#[^\r\n]*/.exec(text.slice(pair.key.range[1], end))?.[0];
  if (!map.flow) {
    const { before, after } = splitComment(text.slice(end, lineEnd(text, end)));
    // A mapping with no pair left would be null, which in a patch or a values file removes more.
    const parts = [
      map.items.length === 1 && "{}",
      inner,
      before.trim(),
      commentFor(`${label}: ${reason}`),
      after.trim(),
    ];
    return [{ start, end: lineEnd(text, end), text: parts.filter(Boolean).join("  ") }];
  }

  const index = map.items.indexOf(pair);
  const [previous, next] = [map.items[index - 1], map.items[index + 1]];
  const cut = (from: number, to: number): Splice => ({ start: from, end: to, text: "" });
  const hasNoComment = (from: number, to: number): boolean => !text.slice(from, to).includes("#");
  if (next && hasNoComment(end, next.key.range[0])) return [cut(start, next.key.range[0])];
  const previousEnd = (previous?.value ?? previous?.key)?.range[1];
  if (!next && previousEnd && hasNoComment(previousEnd, map.range[1])) return [cut(previousEnd, end)];
  const comma = /(?:\s|#[^\n]*\n)*,/y;
  comma.lastIndex = end;
  return comma.test(text) ? [cut(start, end), cut(comma.lastIndex - 1, comma.lastIndex)] : [cut(start, end)];
}
