import { expect, test } from "vitest";
import { sectionsSchema } from "../../src/config/config.ts";
import { DAY } from "../../src/lib/time.ts";
import { isInShare, shareOf } from "../../src/pipeline/verify/rotation.ts";
import { FAULTS, startFaultyProxy } from "../prometheus/servers.ts";
import { startTestService } from "../service/harness.ts";
import { startPrometheus } from "../support/prometheus.ts";
import { app } from "../support/shapes.ts";
import { freshStoreOptions } from "../support/stores.ts";

test("serve shows each source's diagnosis, and the answers of the queries that were due", async () => {
  const end = 1_767_225_600;
  const names = Array.from({ length: 12 }, (_, i) => `web${i}`);
  const workloads = names.map((name) => ({ namespace: "shop", name, containers: [app()] }));
  const whole = await startPrometheus({ end, workloads, install: { scrape: 60 } });
  const noUsage = await startPrometheus({ end, days: 1, workloads, install: { scrape: 60, drop: /^container_/ } });
  const locked = await startFaultyProxy(whole.url, () => FAULTS["401"]);
  const sources = Object.entries({ whole, noUsage, locked }).map(([name, { url }]) => ({ name, url }));
  const service = await startTestService(
    { ...(await freshStoreOptions("postgres")), collectEvery: DAY },
    { config: sectionsSchema.parse({ sources }), clock: () => end },
  );

  const states = async () => (await service.get("/api/v1/diagnostics")).sources;
  const errors = (...ids: string[]) => ({
    status: "error",
    checks: expect.arrayContaining(ids.map((id) => expect.objectContaining({ id, status: "error" }))),
  });
  await expect.poll(states, { timeout: 120_000, interval: 200 }).toMatchObject([
    { state: "ok", diagnosis: { status: "ok", pods: { withUsage: 12 } } },
    { state: "failing", diagnosis: errors("missing-metric") },
    { state: "failing", diagnosis: errors("reachability") },
  ]);

  const share = shareOf(undefined, end, DAY);
  const due = names.filter((name) =>
    isInShare({ cluster: "whole", namespace: "shop", kind: "Deployment", name }, share),
  );
  expect(due).not.toEqual([]);
  for (const name of names) {
    const { containers } = await service.get(`/api/v1/recommendations/whole/shop/Deployment/${name}/history`);
    expect(containers[0].queryAnswers).toMatchObject(due.includes(name) ? [{ outcome: "agrees" }] : []);
  }
});
