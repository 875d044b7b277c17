import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, it } from "vitest";
import { sectionsSchema } from "../../src/config/config.ts";
import { resolveOptions } from "../../src/config/option.ts";
import type { Scenario, SimulatedWorkload } from "../../src/demo/simulator/scenario.ts";
import { flat } from "../../src/demo/simulator/shapes.ts";
import { DAY, fromIso, HOUR, MINUTE, toIso, WEEK } from "../../src/lib/time.ts";
import { Gi, Mi } from "../../src/model/quantity.ts";
import { outcomeListSchema } from "../../src/model/schemas/outcome.ts";
import { type Report, reportListSchema, reportSchema } from "../../src/model/schemas/report.ts";
import { serveOptions } from "../../src/service/options.ts";
import { type Service, startService } from "../../src/service/service.ts";
import { cleanUpLater, tempDir } from "../support/cleanup.ts";
import { runCli } from "../support/cli.ts";
import { startPrometheus } from "../support/prometheus.ts";
import { app, ROOMY } from "../support/shapes.ts";
import { freshStoreOptions, STORE_KINDS } from "../support/stores.ts";
import { startMailServer, startWebhookReceiver } from "./receivers.ts";

// Three Mondays at nine in Berlin. The clocks go forward before the last.
const MONDAYS = ["2026-03-16T08:00:00Z", "2026-03-23T08:00:00Z", "2026-03-30T07:00:00Z"].map(fromIso);
const [FIRST, SECOND, THIRD] = MONDAYS as [number, number, number];
const END = THIRD + 2 * DAY;
const ADOPTED = FIRST + DAY + 10 * MINUTE;
const KILLED = SECOND + 3 * DAY;
const ADVISED = { cpuRequest: 0.225, memoryRequest: 320 * Mi, memoryLimit: 384 * Mi };

const steady = { cpu: flat(0.2, 0), memory: flat(300 * Mi, 0) };
const adopting = { ...steady, resources: (revision: number) => (revision === 0 ? ROOMY : ADVISED) };
const workload = (name: string, team: string, rest: Partial<SimulatedWorkload>): SimulatedWorkload => ({
  namespace: "shop",
  name,
  labels: { team },
  containers: [app(steady)],
  ...rest,
});
const scenario: Scenario = {
  end: END,
  days: 24,
  install: { scrape: 120 },
  workloads: [
    workload("checkout", "payments", { replicas: 2, rollouts: [ADOPTED - END], containers: [app(adopting)] }),
    workload("search", "discovery", {
      rollouts: [ADOPTED + DAY - END],
      containers: [app({ ...adopting, restarts: [{ t: KILLED - END, reason: "OOMKilled" }] })],
    }),
    workload("ledger", "payments", {}),
    workload("preview", "discovery", { from: -6 * HOUR - DAY }),
  ],
};

let prometheus: Awaited<ReturnType<typeof startPrometheus>>;
beforeAll(async () => {
  prometheus = await startPrometheus(scenario);
});

const names = (section: { rows: { name: string }[] }) => section.rows.map(({ name }) => name);

describe.each(STORE_KINDS)("three weeks on %s", (kind) => {
  it("tells of advice, adoption and trouble, and delivers each report once", { timeout: 300_000 }, async () => {
    let receiversDown = true;
    const webhook = await startWebhookReceiver(() => (receiversDown ? [503] : undefined));
    const mail = await startMailServer(() => receiversDown);
    const reports = {
      timeZone: "Europe/Berlin",
      publicUrl: "https://rightsizer.example.com",
      smtp: mail.smtp,
      routes: [
        { name: "platform", mail: ["platform@example.com"], webhook: { url: `${webhook.url}/fleet`, secret: "a2V5" } },
        { name: "payments", teams: ["pay*"], mail: ["payments@example.com"], slack: `${webhook.url}/slack` },
      ],
    };
    const store = await freshStoreOptions(kind);
    const file = { ...store, prometheusUrl: prometheus.url, port: 0, logLevel: "silent", userHeader: "X-User" };
    const options = resolveOptions(serveOptions, { file: { ...file, adminToken: "an-admin-token-for-tests" } });

    let now = FIRST;
    let service: Service | undefined;
    cleanUpLater(() => service?.stop());
    const runAt = async (time: number, { restart = false } = {}) => {
      if (restart) await service?.stop();
      now = time;
      if (restart)
        service = await startService({ options, config: sectionsSchema.parse({ reports }), clock: () => now });
      await service?.runDue();
    };
    const request = (path: string, method = "GET", body?: object) =>
      fetch(`${service?.url}${path}`, {
        method,
        body: JSON.stringify(body),
        headers: { authorization: `Bearer ${options.adminToken}`, "content-type": "application/json", "x-user": "kim" },
      });
    const get = async (path: string) => (await request(`/api/v1${path}`)).json();
    const latest = async (team = "") => {
      const [head] = reportListSchema.parse(await get(`/reports?team=${team}`)).items;
      return reportSchema.parse(await get(`/reports/${head?.id}`));
    };
    const snooze = (name: string, until: number) =>
      request(`/api/v1/recommendations/default/shop/Deployment/${name}/snoozes`, "POST", {
        reason: "Load test ahead",
        until: toIso(until),
      });

    // The first week: advice. Every first attempt fails, and the service restarts before the next.
    await runAt(FIRST, { restart: true });
    const first = await latest();
    expect(names(first.savings)).toEqual(["checkout", "ledger", "search"]);
    expect(first.savings.rows[0]?.recommended).toEqual({
      cpuRequestCores: 0.225,
      cpuLimitCores: null,
      memoryRequestBytes: 320 * Mi,
      memoryLimitBytes: 384 * Mi,
    });
    expect(first).toMatchObject({ warnings: [], previousAt: null, atRisk: { total: 0 }, adopted: { total: 0 } });
    expect(names((await latest("payments")).savings)).toEqual(["checkout", "ledger"]);
    expect([webhook.refused.length, webhook.accepted.length, mail.mails.length]).toEqual([2, 0, 0]);
    expect((await get(`/reports/${first.id}/deliveries`)).items).toMatchObject([
      { channel: "mail", status: "pending", attempts: 1, lastError: expect.stringContaining("451") },
      { channel: "webhook", status: "pending", attempts: 1, lastError: "the server answered 503" },
    ]);
    receiversDown = false;
    await runAt(FIRST + 5 * MINUTE, { restart: true });
    expect([webhook.accepted.length, mail.mails.length]).toEqual([2, 2]);

    // The second week: two workloads adopt their advice, and the third is snoozed.
    await runAt(ADOPTED + 3 * DAY);
    expect(await (await snooze("ledger", SECOND + 2 * DAY)).json()).toMatchObject({ items: [{ by: "kim" }] });
    expect((await get("/summary")).totals).toMatchObject({ snoozed: 1, savingsMonthly: 0 });
    await runAt(SECOND + MINUTE);
    const second = await latest();
    expect(names(second.adopted)).toEqual(["checkout", "search"]);
    expect(names(second.resolved)).toEqual(["checkout", "search"]);
    expect(second).toMatchObject({ savings: { total: 0 }, trouble: { total: 0 }, totals: { snoozed: 1 } });
    // Two replicas, each 3 - 0.225 cores and 4Gi - 320Mi lighter
    const [checkout] = second.adopted.rows;
    expect(checkout).toMatchObject({ adoption: "followed", final: false, changedAt: toIso(FIRST + DAY + HOUR) });
    expect(checkout?.freed?.cpuCores).toBeCloseTo(2 * 2.775, 2);
    expect((checkout?.freed?.memoryBytes ?? 0) / Gi).toBeCloseTo(2 * 3.6875, 2);
    expect(second.freed.monthly).toBeCloseTo(3 * 730 * (2.775 * 0.0295 + 3.6875 * 0.0053), 0);
    expect((await snooze("search", END + WEEK)).status).toBe(201);

    // The third week: an OOM kill after a cut, which ends that snooze. The service is down on Monday.
    await runAt(KILLED - DAY);
    await runAt(THIRD + DAY, { restart: true });
    const third = await latest();
    expect(third.trouble.rows).toMatchObject([
      {
        name: "search",
        trouble: [{ kind: "oom-kills", evidence: "1 OOM kill", resolvedAt: null }],
        goBackTo: { cpuRequestCores: 3, memoryRequestBytes: 4 * Gi, memoryLimitBytes: 8 * Gi },
      },
    ]);
    expect(third).toMatchObject({ warnings: [], adopted: { total: 0 }, totals: { snoozed: 0, atRisk: 1 } });
    expect([names(third.savings), names(third.withheld)]).toEqual([["ledger"], ["preview"]]);
    expect((await latest("payments")).trouble.total).toBe(0);
    expect((await get("/recommendations?name=search")).items[0].findings[0]).toEqual({
      code: "trouble-after-cut",
      severity: "critical",
      message:
        "The cut on 2026-03-18 was followed by 1 OOM kill. " +
        "The recommended values undo that cut: apply them first, then find the cause.",
      goBackTo: third.trouble.rows[0]?.goBackTo,
    });
    expect(await (await request("/metrics")).text()).toMatch(
      /^rightsizer_open_troubles\{.*"search".*"oom-kills"\} 1$/m,
    );
    expect(outcomeListSchema.parse(await get("/outcomes?trouble=false&team=payments")).items).toMatchObject([
      { name: "checkout", final: true, before: { replicaHours: 336 }, after: { replicaHours: 336, oomKills: 0 } },
    ]);

    await runAt(THIRD + DAY + HOUR, { restart: true });
    const posts = webhook.accepted.filter(({ path }) => path === "/fleet");
    expect(posts.map(({ body }) => JSON.parse(body).data)).toEqual([first, second, third]);
    expect(posts[0]?.headers["webhook-id"]).toBe(
      webhook.refused.find(({ path }) => path === "/fleet")?.headers["webhook-id"],
    );
    expect(webhook.accepted.filter(({ path }) => path === "/slack")).toHaveLength(3);
    expect(mail.mailsTo("payments@example.com")).toHaveLength(3);
    expect(mail.mailsTo("platform@example.com").map(({ subject }) => subject)).toEqual([
      "Rightsizing report for the whole fleet: $296 a month to save",
      "Rightsizing report for the whole fleet: $0 a month to save",
      "Rightsizing report for the whole fleet: trouble after 1 cut, 1 at risk, $74 a month to save",
    ]);
    const text = mail.mailsTo("platform@example.com")[2]?.text ?? "";
    expect(/^## .*/m.exec(text)?.[0]).toBe("## Trouble after a cut");
    expect(text).toContain("https://rightsizer.example.com/#/workloads/default/shop/Deployment/search");

    // The command reads the same store while the service runs.
    const config = join(tempDir(), "rightsizer.yaml");
    writeFileSync(config, JSON.stringify({ ...store, reports }));
    const args = ["--config", config, "--prometheus-url", prometheus.url, "--at", toIso(now), "--output", "json"];
    const printed: Report = JSON.parse((await runCli(["report", ...args, "--team", "discovery"])).stdout);
    expect(printed).toMatchObject({ id: null, team: "discovery", trouble: third.trouble });
  });
});
