import type { Recommendation } from "../advice/recommendation.ts";

type Decided = "container" | "containerType" | "injected" | "status" | "current" | "recommended" | "resources";
type Explained = "observed" | "qos" | "findings" | "rationale" | "reasons";

export interface ContainerAdvice extends Pick<Recommendation, Decided | Explained> {
  limitBasis: { peakBytes: number | null; days: number };
  /** How `observed` was taken, so that a query can repeat it. */
  basis: { windowSeconds: number; cpuPoints: Points; memoryPoints: Points };
}

export type Points = "steady" | "all";
