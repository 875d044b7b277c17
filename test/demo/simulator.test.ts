import { describe, expect, test } from "vitest";
import { flat } from "../../src/demo/simulator/shapes.ts";
import { HOUR } from "../../src/lib/time.ts";
import { Mi } from "../../src/model/quantity.ts";
import { startPrometheus } from "../support/prometheus.ts";
import { app } from "../support/shapes.ts";
import { hasVictoriaMetrics } from "../support/victoria-metrics.ts";

describe.each([undefined, "victoriametrics"])("a simulated cluster on backend %s", (backend) => {
  test.skipIf(backend && !hasVictoriaMetrics)("reports its usage, and drops replaced pods at once", async () => {
    const containers = [app({ cpu: flat(0.25, 0), memory: flat(300 * Mi, 0) })];
    const workloads = [{ namespace: "shop", name: "cart", replicas: 2, rollouts: [-HOUR], containers }];
    const server = await startPrometheus({ days: 1, workloads, install: { backend } });
    const answer = async (promql, time) => Number((await server.query(promql, time))[0].value[1]);

    expect(await answer('sum(rate(container_cpu_usage_seconds_total{container="app"}[5m]))')).toBeCloseTo(0.5, 2);
    expect(await answer('max(container_memory_working_set_bytes{container="app"})')).toBe(300 * Mi);
    expect(await answer("count(kube_pod_owner)", server.end - HOUR + 40)).toBe(4);
    expect(await answer("count(kube_pod_owner)", server.end - HOUR + 120)).toBe(2);
  });
});
