import type { VNode } from "preact";
import type { Recommendation } from "../../../model/schemas/recommendation.ts";
import { totalsOf } from "../../../model/totals.ts";
import { Facts } from "../../components/facts.tsx";
import { StatusTag } from "../../components/status-tag.tsx";
import { withQuery } from "../../routing/links.ts";
import { useService } from "../../shell/service.ts";

/** `item` is the container on show, and `items` are all of the pod's. */
export function WorkloadFacts({ item, items }: { item: Recommendation; items: readonly Recommendation[] }): VNode {
  const { money } = useService();
  const { kind, cluster, team, replicas, qos } = item;
  const totals = totalsOf(items);
  const [current, recommended] = [money(totals.currentMonthly), money(totals.recommendedMonthly)];
  return (
    <Facts
      of={{
        Advice: <StatusTag item={item} />,
        Kind: kind,
        Cluster: cluster,
        Team: team && <a href={withQuery("#/workloads", { team })}>{team}</a>,
        Container: items.length === 1 && item.container !== item.name && item.container,
        Pods: replicas,
        QoS: qos.current === qos.recommended ? `${qos.current}, unchanged` : `${qos.current} → ${qos.recommended}`,
        "Reserved a month": current === recommended ? current : `${current} → ${recommended}`,
      }}
    />
  );
}
