import { oneLine } from "../wording.ts";
import { type Line, moreOf, type Outline, type Part } from "./outline.ts";

export function renderMarkdown(outline: Outline): string {
  const blocks = [
    `# ${literal(outline.title)}`,
    ...outline.warnings.map((warning) => `> **Stale data.** ${literal(warning)}`),
    literal(outline.period),
    outline.figures.map(({ value, label }) => `**${value}** ${label}`).join(" · "),
    ...outline.parts.flatMap(partBlocks),
    `${outline.footnote}${outline.url ? ` ${link("Open in the dashboard", outline.url)}.` : ""}`,
  ];
  return `${blocks.filter(Boolean).join("\n\n")}\n`;
}

function partBlocks(part: Part): string[] {
  const more = moreOf(part);
  return [`## ${part.title}`, part.intro, part.lines.map(item).join("\n"), more ? `And ${link(more, part.url)}.` : ""];
}

function item({ name, place, url, badge, values, note }: Line): string {
  const details = [values.join(", "), note].filter(Boolean).map((detail) => `\n  - ${literal(detail)}`);
  return `- **${link(name, url)}** (${literal(place)}): ${literal(badge)}${details.join("")}`;
}

function link(text: string, url: string | undefined): string {
  return url ? `[${literal(text)}](${url})` : literal(text);
}

export function literal(text: string): string {
  return (
    oneLine(text)
      .replace(/[\\`*_[\]<>|~&#]/g, "\\$&")
      // Code hosts and chats find mentions and addresses after they undo escapes, so a word joiner breaks those up.
      .replace(/@|:(?=\/\/)|\bwww(?=\.)/gi, "$&\u2060")
  );
}
