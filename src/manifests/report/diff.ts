import { FILE_HEADERS_ONLY, formatPatch, structuredPatch } from "diff";
import { groupBy } from "../../lib/collections.ts";

const RESOURCE_LINE = /^\W*(cpu|memory|requests|limits|resources)\b/;

/** A diff that `git apply` and `patch -p1` take. */
export function unifiedDiff(name: string, before: string, after: string): string {
  const path = name.replaceAll("\\", "/");
  const [oldText, newText] = withSections(
    before.match(/[^\n]*\n|[^\n]+/g) ?? [],
    after.match(/[^\n]*\n|[^\n]+/g) ?? [],
  );
  const patch = structuredPatch(`a/${path}`, `b/${path}`, oldText, newText, undefined, undefined, { context: 3 });
  for (const hunk of patch.hunks) hunk.lines = hunk.lines.map((line) => line.replace(/^(.)\d+:/, "$1"));
  return formatPatch(patch, FILE_HEADERS_ONLY);
}

/**
 * A diff takes the square of the changed lines that also occur elsewhere, as `cpu: 100m` does. So each line is
 * prefixed with the number of its section, which starts at a line that both texts have exactly once.
 */
function withSections(before: string[], after: string[]): [string, string] {
  const [inBefore, inAfter] = [groupBy(before, String), groupBy(after, String)];
  const starts = before.filter(
    (line) => inBefore.get(line)?.length === 1 && inAfter.get(line)?.length === 1 && !RESOURCE_LINE.test(line),
  );
  const sections = new Map(starts.map((line, index) => [line, index + 1]));
  const prefixed = (lines: string[]): string => {
    let section = 0;
    return lines
      .map((line) => {
        section = sections.get(line) ?? section;
        return `${section}:${line}`;
      })
      .join("");
  };
  return [prefixed(before), prefixed(after)];
}
