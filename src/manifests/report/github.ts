import { groupBy } from "../../lib/collections.ts";
import { oneLine } from "../../lib/text.ts";
import type { EditPlan, FieldChange } from "../plan/plan.ts";
import type { Where } from "../repository/source-file.ts";
import { describeChange, listedSkips } from "./text.ts";

/** GitHub shows only ten annotations of a level for a step, so a container gets one in each file. */
export function githubAnnotations(plan: EditPlan, failing: boolean): string {
  const byContainer = groupBy(plan.changes, ({ subject, container, where }) =>
    [subject, container, where.file].join("\0"),
  );
  const due = [...byContainer.values()].map((changes) => {
    const { subject, container, where } = changes[0] as FieldChange;
    const lines = changes.map((change) => `${describeChange(change)}: ${change.reason}`);
    return annotation(failing ? "error" : "warning", where, `Resize ${subject}, container ${container}`, lines);
  });
  const left = listedSkips(plan).flatMap(({ title, skips }) =>
    skips.map(({ where, subject, reason }) => annotation("notice", where, title, [`${subject}: ${reason}.`])),
  );
  return [...due, ...left].join("");
}

function annotation(level: string, { file, line }: Where, title: string, lines: string[]): string {
  const message = (text: string): string => oneLine(text).replaceAll("%", "%25");
  const property = (text: string): string => message(text).replaceAll(":", "%3A").replaceAll(",", "%2C");
  return `::${level} file=${property(file)},line=${line},title=${property(title)}::${lines.map(message).join("%0A")}\n`;
}
