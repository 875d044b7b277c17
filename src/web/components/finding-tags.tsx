import type { VNode } from "preact";
import { findingLabel, SEVERITIES } from "../../model/findings.ts";
import type { Finding } from "../../model/schemas/recommendation.ts";
import { Tag } from "./tag.tsx";

export function worstFirst(findings: readonly Finding[]): Finding[] {
  return findings.toSorted((a, b) => SEVERITIES.indexOf(b.severity) - SEVERITIES.indexOf(a.severity));
}

export function FindingTags({ findings }: { findings: readonly Finding[] }): VNode {
  const kinds = worstFirst(findings).filter(({ code }, i, all) => all.findIndex((other) => other.code === code) === i);
  return (
    <>
      {kinds.map(({ code, severity, message }) => (
        <Tag key={code} tone={severity === "info" ? "plain" : severity} title={message}>
          {findingLabel(code)}
        </Tag>
      ))}
    </>
  );
}
