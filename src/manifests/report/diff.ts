import { diffArrays, formatPatch, type StructuredPatchHunk } from "diff";

const CONTEXT = 3;

/** A diff that `git apply` and `patch -p1` take. */
export function unifiedDiff(name: string, before: string, after: string): string {
  const path = name.replaceAll("\\", "/");
  const hunks = hunksOf(markLines(before.match(/[^\n]*\n|[^\n]+/g) ?? [], after.match(/[^\n]*\n|[^\n]+/g) ?? []));
  const patch = {
    oldFileName: `a/${path}`,
    newFileName: `b/${path}`,
    oldHeader: undefined,
    newHeader: undefined,
    hunks,
  };
  return formatPatch(patch, { includeIndex: false, includeUnderline: false, includeFileHeaders: true });
}

/**
 * Each line with a blank, `-` or `+` before it. A diff takes the square of its changes, so the texts are first
 * cut at the lines that each has exactly once.
 */
function markLines(before: string[], after: string[]): string[] {
  const [onceBefore, onceAfter] = [singleLines(before), singleLines(after)];
  const marked: string[] = [];
  let [doneBefore, doneAfter] = [0, 0];
  const markUpTo = (endBefore: number, endAfter: number): void => {
    for (const { added, removed, value } of diffArrays(
      before.slice(doneBefore, endBefore),
      after.slice(doneAfter, endAfter),
    )) {
      for (const line of value) marked.push((added ? "+" : removed ? "-" : " ") + line);
    }
    [doneBefore, doneAfter] = [endBefore, endAfter];
  };
  before.forEach((line, index) => {
    const match = onceBefore.get(line) === index ? (onceAfter.get(line) ?? -1) : -1;
    if (match >= doneAfter) markUpTo(index + 1, match + 1);
  });
  markUpTo(before.length, after.length);
  return marked;
}

/** Each line's index, or -1 for one that is repeated. Lines that an edit can write are no landmarks. */
function singleLines(lines: string[]): Map<string, number> {
  const indexes = new Map<string, number>();
  lines.forEach((line, index) => {
    if (!/^\W*(cpu|memory|requests|limits|resources)\b/.test(line)) indexes.set(line, indexes.has(line) ? -1 : index);
  });
  return indexes;
}

function hunksOf(marked: string[]): StructuredPatchHunk[] {
  const hunks: StructuredPatchHunk[] = [];
  let [oldLine, newLine] = [1, 1];
  let hunk: StructuredPatchHunk | undefined;
  marked.forEach((line, index) => {
    const [inOld, inNew] = [Number(line[0] !== "+"), Number(line[0] !== "-")];
    if (marked.slice(Math.max(index - CONTEXT, 0), index + CONTEXT + 1).some((near) => near[0] !== " ")) {
      if (!hunk) {
        hunk = { oldStart: oldLine, oldLines: 0, newStart: newLine, newLines: 0, lines: [] };
        hunks.push(hunk);
      }
      hunk.lines.push(...(line.endsWith("\n") ? [line.slice(0, -1)] : [line, "\\ No newline at end of file"]));
      hunk.oldLines += inOld;
      hunk.newLines += inNew;
    } else {
      hunk = undefined;
    }
    oldLine += inOld;
    newLine += inNew;
  });
  return hunks;
}
