import { groupBy } from "../../lib/collections.ts";
import { markdownLiteral } from "../../lib/markup.ts";
import { counted, oneLine } from "../../lib/text.ts";
import type { EditPlan, FieldChange } from "../plan/plan.ts";
import { describeWhere, type Where } from "../repository/source-file.ts";
import { describeChange, describeExtent, describeNoChange, listedSkips } from "./text.ts";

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

// GitHub refuses a pull request's body above 65,536 characters.
const CHANGES_LENGTH = 40_000;
const SKIPS_LENGTH = 5000;

export function markdownReport(plan: EditPlan): string {
  const rows = plan.changes.map((change) => {
    const { subject, container, reason, where } = change;
    return `| ${[subject, container, describeChange(change), reason, where.file].map(markdownLiteral).join(" | ")} |`;
  });
  const table = [
    "| Workload | Container | Change | Why | File |",
    "|---|---|---|---|---|",
    ...within(CHANGES_LENGTH, rows, "change"),
  ];
  const blocks = [
    "## Resource changes from rightsizer",
    ...(plan.files.length > 0 ? [`${describeExtent(plan)}.`, table.join("\n")] : [describeNoChange(plan)]),
    ...listedSkips(plan).flatMap(({ title, skips }) => {
      const items = skips.map(
        ({ subject, where, reason }) =>
          `- **${markdownLiteral(subject)}** (${markdownLiteral(describeWhere(where))}): ${markdownLiteral(reason)}.`,
      );
      return [`### ${title}`, within(SKIPS_LENGTH, items, "item").join("\n")];
    }),
  ];
  return `${blocks.join("\n\n")}\n`;
}

function within(maxLength: number, lines: string[], noun: string): string[] {
  let length = 0;
  const over = lines.findIndex((line) => {
    length += line.length + 1;
    return length > maxLength;
  });
  return over === -1 ? lines : [...lines.slice(0, over), "", `And ${counted(lines.length - over, `more ${noun}`)}.`];
}
