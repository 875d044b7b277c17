import type { z } from "zod";
import { nearest } from "../lib/nearest.ts";

const TYPE_NAMES: Record<string, string> = {
  string: "text",
  number: "a number",
  int: "a whole number",
  boolean: "true or false",
  array: "a list",
  object: "a mapping of keys to values",
  record: "a mapping of keys to values",
};

/** Words for the issues that a schema has none of its own for. */
export function describeIssue(issue: z.core.$ZodRawIssue): string | undefined {
  switch (issue.code) {
    case "invalid_type":
      return issue.input === undefined ? "is missing" : `must be ${TYPE_NAMES[issue.expected] ?? issue.expected}`;
    case "invalid_value": {
      const [guess] = nearest(String(issue.input), issue.values.map(String));
      const choices = `must be one of ${issue.values.join(", ")}`;
      return typeof issue.input === "string" && guess ? `${choices}. Did you mean ${guess}?` : choices;
    }
    case "too_small":
      if (issue.origin === "number") return `must be ${issue.inclusive ? "at least" : "over"} ${issue.minimum}`;
      return issue.minimum === 1 ? "must not be empty" : undefined;
    case "too_big":
      return issue.origin === "number"
        ? `must be ${issue.inclusive ? "at most" : "under"} ${issue.maximum}`
        : undefined;
    default:
      return undefined;
  }
}

export function asSentence(message: string): string {
  return message.replace(/(?<![.?])$/, ".");
}
