import { SORTS } from "../../src/api/catalog/order.ts";
import type { Recommendation } from "../../src/model/schemas/recommendation.ts";

export interface Case {
  name: string;
  paths: string[];
  /** Whether the replies are the same size for both fleets, so that the goals apply. */
  judged: boolean;
}

const LIST = "/api/v1/recommendations";
const VARIED = 1000;

/** The varied cases go round up to a thousand URLs. The varied lists overflow the reply cache, so each is made anew. */
export function casesFor(items: readonly Recommendation[]): Case[] {
  const varied = (pathOf: (item: Recommendation, i: number) => string): string[] =>
    Array.from({ length: VARIED }, (_, i) => pathOf(items[(i * 7919) % items.length] as Recommendation, i));
  const workload = ({ cluster, namespace, kind, name }: Recommendation): string =>
    `${LIST}/${cluster}/${namespace}/${kind}/${name}`;
  const sort = (i: number): string => `sort=${SORTS[i % SORTS.length]}`;
  const distinct = (i: number): string => `kind=Deployment&kind=Other${i}`;
  return [
    { name: "list", judged: true, paths: [LIST] },
    { name: "list by saving", judged: true, paths: [`${LIST}?sort=saving&limit=20`] },
    { name: "detail", judged: true, paths: items.slice(0, 1).map(workload) },
    { name: "summary", judged: true, paths: ["/api/v1/summary"] },
    {
      name: "list, varied namespace and sort",
      judged: true,
      paths: varied(({ namespace }, i) => `${LIST}?namespace=${namespace}&${sort(i)}&limit=20&${distinct(i)}`),
    },
    { name: "detail, varied", judged: true, paths: varied(workload) },
    {
      name: "summary, varied namespace",
      judged: true,
      paths: varied(({ namespace }) => `/api/v1/summary?namespace=${namespace}`),
    },
    {
      name: "search, varied",
      judged: false,
      paths: varied(({ name }, i) => `${LIST}?q=${name}&${sort(i)}&limit=20&${distinct(i)}`),
    },
    { name: "summary by namespace", judged: false, paths: ["/api/v1/summary?groupBy=namespace"] },
  ];
}
