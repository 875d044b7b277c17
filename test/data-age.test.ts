import { expect, test } from "vitest";
import { DAY, fromIso, STEP, toIso } from "../src/lib/time.ts";
import { startTestService } from "./service/harness.ts";
import { runCli } from "./support/cli.ts";
import { startPrometheus } from "./support/prometheus.ts";
import { app } from "./support/shapes.ts";
import { freshStoreOptions } from "./support/stores.ts";
import { expectText, useBrowser } from "./web/browser.ts";

const open = useBrowser();
const END = fromIso("2026-03-04T09:00:00Z");

test("every surface shows that cAdvisor has been silent for two days", async () => {
  // A sample that is not a number ends a series, while kube-state-metrics goes on.
  const until =
    (value: number) =>
    ({ t }) =>
      t > -2 * DAY ? Number.NaN : value;
  const workloads = [{ namespace: "shop", name: "web", containers: [app({ cpu: until(0.2), memory: until(3e8) })] }];
  const prometheus = await startPrometheus({ end: END, install: { scrape: 60 }, workloads });
  const store = await freshStoreOptions("postgres");
  const service = await startTestService({ ...store, prometheusUrl: prometheus.url }, { clock: () => END });
  await service.runDue();

  const { window, dataAt, items } = await service.get("/api/v1/recommendations");
  expect(window.end).toBe(toIso(END));
  expect(Math.abs(fromIso(dataAt) - (END - 2 * DAY))).toBeLessThanOrEqual(STEP);
  expect(items).toMatchObject([{ dataAt }]);
  const metrics = await (await fetch(`${service.url}/metrics`)).text();
  expect(Number(/^rightsizer_advice_age_seconds.* (\d+)$/m.exec(metrics)?.[1])).toBe(END - fromIso(dataAt));

  const warnings = [expect.stringContaining(`cAdvisor last reported at ${dataAt}, 2 days before this report`)];
  expect((await service.get("/api/v1/reports")).items).toMatchObject([{ warnings }]);
  const run = (...args: string[]) =>
    runCli([...args, ...prometheus.args, "--database-url", store.databaseUrl as string]);
  expect(JSON.parse((await run("report", "--output", "json")).stdout)).toMatchObject({ warnings });
  const scan = await run("scan", "--output", "json");
  expect(JSON.parse(scan.stdout).dataAt).toBe(dataAt);
  expect(scan.stderr).toContain("cAdvisor has not reported since");
  expect((await run("patch", "shop/web", "--max-age", "1d")).stderr).toContain(`its data ends at ${dataAt}`);

  const page = await open(`${service.url}/#/diagnostics`);
  await expectText(page.locator(".freshness")).toMatch(/2 days ago|48 hours ago/);
  expect(await page.locator(".freshness .dot").getAttribute("class")).toBe("dot warning");
  await expectText(page.locator("main")).toMatch(/Usage up to\s+2 Mar/);
});
