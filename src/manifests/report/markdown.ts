import { markdownLiteral } from "../../lib/markup.ts";
import { counted } from "../../lib/text.ts";
import type { EditPlan } from "../plan/plan.ts";
import { describeWhere } from "../repository/source-file.ts";
import { describeChange, describeExtent, describeNoChange, listedSkips } from "./text.ts";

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
