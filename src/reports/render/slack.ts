import { batches } from "../../lib/collections.ts";
import { oneLine } from "../../lib/text.ts";
import { moreOf, type Outline, type ReportLine, type ReportPart } from "../../model/report/outline.ts";

type Text = { type: "mrkdwn"; text: string; verbatim: true } | { type: "plain_text"; text: string; emoji: false };
type SlackBlock = { type: "header" | "section"; text: Text } | { type: "context"; elements: Text[] };

interface SlackMessage {
  text: string;
  blocks: SlackBlock[];
  unfurl_links: false;
}

const MAX_BLOCKS = 50;
const MAX_SECTION = 3000;
const MAX_HEADER = 150;
// Slack states no limit for a whole message, but has been seen to refuse blocks of about 13,000 characters.
const MAX_MESSAGE = 12_000;
// These keep one line within a section, even if every character needs escaping.
const MAX_TEXT = 300;
const MAX_NAME = 80;
const MAX_URL = 600;
const MAX_WARNINGS = 3;

/** Drops lines from the longest parts, last part first, until the message fits. */
export function renderSlack(outline: Outline): SlackMessage {
  const parts = outline.parts.map((part) => ({ ...part, lines: [...part.lines] }));
  for (;;) {
    const message = messageOf({ ...outline, parts });
    if (message.blocks.length <= MAX_BLOCKS && JSON.stringify(message).length <= MAX_MESSAGE) return message;
    const longest = parts.reduce((most, part) => (part.lines.length >= most.lines.length ? part : most));
    if (longest.lines.pop() === undefined) return message;
  }
}

function messageOf(outline: Outline): SlackMessage {
  const figures = outline.figures.map(({ value, label }) => `*${value}* ${label}`).join("  ·  ");
  const warnings = outline.warnings.slice(0, MAX_WARNINGS).map((text) => `:warning: *Stale data.* ${literal(text)}`);
  const footer = `${outline.footnote}${outline.url ? ` ${link("Open in the dashboard", outline.url)}` : ""}`;
  // Plain text is not parsed, but chats that imitate Slack's webhooks may parse it.
  const title = clip(outline.title, MAX_HEADER).replaceAll("<", "‹").replaceAll(">", "›");
  return {
    text: escaped(clip(outline.subject, MAX_TEXT)).replaceAll("@", "@\u2060"),
    unfurl_links: false,
    blocks: [
      { type: "header", text: { type: "plain_text", text: title, emoji: false } },
      ...sections([...warnings, figures]),
      { type: "context", elements: [mrkdwn(literal(outline.period))] },
      ...outline.parts.flatMap((part) => sections(paragraphsOf(part))),
      { type: "context", elements: [mrkdwn(footer)] },
    ],
  };
}

function paragraphsOf(part: ReportPart): string[] {
  const more = moreOf(part);
  const title = `${part.urgent ? ":rotating_light: " : ""}*${part.title}*`;
  return [title, part.intro, ...part.lines.map(paragraphOf), more ? link(more, part.url) : ""].filter(Boolean);
}

function paragraphOf({ name, place, url, badge, values, note }: ReportLine): string {
  const details = [values.join(", "), note].filter(Boolean).map((detail) => `\n>${literal(detail)}`);
  return `• ${link(name, url)} (${literal(place, MAX_NAME)}): *${literal(badge, MAX_NAME)}*${details.join("")}`;
}

function sections(paragraphs: string[]): SlackBlock[] {
  const groups = batches(paragraphs, MAX_SECTION + 1, (paragraph) => paragraph.length + 1);
  return groups.map((group) => ({ type: "section", text: mrkdwn(group.join("\n")) }));
}

/** `verbatim` stops Slack from turning a bare `@here` or address into a mention or link. */
function mrkdwn(text: string): Text {
  return { type: "mrkdwn", text, verbatim: true };
}

function link(text: string, url: string | undefined): string {
  const label = literal(text, MAX_NAME);
  return url && url.length <= MAX_URL ? `<${escaped(url)}|${label}>` : label;
}

/** Slack has no escape for its formatting marks, but leaves them alone in a code span. */
function literal(text: string, size: number = MAX_TEXT): string {
  const safe = escaped(clip(text, size));
  return /[*~`]|\b_|_\b/.test(safe) ? `\`${safe.replaceAll("`", "'")}\`` : safe;
}

function escaped(text: string): string {
  return text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
}

function clip(text: string, size: number): string {
  const line = oneLine(text);
  return line.length <= size ? line : `${line.slice(0, size - 1).replace(/\p{Surrogate}$/u, "")}…`;
}
