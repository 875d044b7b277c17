import { markdownLiteral } from "../../lib/markup.ts";
import { moreOf, type Outline, type ReportLine, type ReportPart } from "../../model/report/outline.ts";

export function renderMarkdown(outline: Outline): string {
  const blocks = [
    `# ${markdownLiteral(outline.title)}`,
    ...outline.warnings.map((warning) => `> **Stale data.** ${markdownLiteral(warning)}`),
    markdownLiteral(outline.period),
    outline.figures.map(({ value, label }) => `**${value}** ${label}`).join(" · "),
    ...outline.parts.flatMap(partBlocks),
    `${outline.footnote}${outline.url ? ` ${link("Open in the dashboard", outline.url)}.` : ""}`,
  ];
  return `${blocks.filter(Boolean).join("\n\n")}\n`;
}

function partBlocks(part: ReportPart): string[] {
  const more = moreOf(part);
  return [`## ${part.title}`, part.intro, part.lines.map(item).join("\n"), more ? `And ${link(more, part.url)}.` : ""];
}

function item({ name, place, url, badge, values, note }: ReportLine): string {
  const details = [values.join(", "), note].filter(Boolean).map((detail) => `\n  - ${markdownLiteral(detail)}`);
  return `- **${link(name, url)}** (${markdownLiteral(place)}): ${markdownLiteral(badge)}${details.join("")}`;
}

function link(text: string, url: string | undefined): string {
  return url ? `[${markdownLiteral(text)}](${url})` : markdownLiteral(text);
}
