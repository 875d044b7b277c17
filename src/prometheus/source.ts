import type { Prometheus } from "./types.ts";

export interface Source {
  name: string | undefined;
  clusterLabel: string;
  ownersFrom: "auto" | "query";
  prometheus: Prometheus;
}
