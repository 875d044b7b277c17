import { distinctValues, groupBy } from "../../lib/collections.ts";
import { describeWhere, type FileDocument } from "../repository/source-file.ts";
import { type YamlDocument, YamlProblem } from "../yaml/document.ts";
import { replaceText } from "../yaml/replace-text.ts";
import type { PlannedContainer } from "./model.ts";

/** Adds the changes of flags to the edited documents. Gives the containers whose flags cannot be written, with why. */
export function writeFlags(
  containers: PlannedContainer[],
  edited: Map<FileDocument, YamlDocument>,
): Map<PlannedContainer, string> {
  const writes = containers.flatMap((container) =>
    (container.heap.pair?.changes ?? []).flatMap(({ flag, value }) =>
      typeof flag.place === "string" ? [] : [{ container, flag, value, ...flag.place }],
    ),
  );
  const failures = new Map<PlannedContainer, string>();
  for (const [document, inDocument] of groupBy(writes, ({ holder }) => holder.document)) {
    // Each reader of a shared flag asks for the same change.
    const edits = [...groupBy(inDocument, ({ holder }) => holder.identity).values()].flatMap((readers) =>
      distinctValues(
        readers.map(({ flag, value, offset }) => ({
          path: readers[0]?.holder.path ?? [],
          start: offset,
          end: offset + flag.value.length,
          text: value,
        })),
      ),
    );
    try {
      edited.set(document, replaceText(edited.get(document) ?? document, edits));
    } catch (error) {
      if (!(error instanceof YamlProblem)) throw error;
      for (const { container, flag } of inDocument)
        failures.set(container, `${describeWhere(flag.where)} cannot be edited safely: ${error.message}`);
    }
  }
  return failures;
}
