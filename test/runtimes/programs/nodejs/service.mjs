// Keeps a cache of a fixed size and replaces its entries. Arguments: LIBRARY PORT LIVE_MI ROUNDS
import { once } from "node:events";
import { createServer } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";

const [library, ...figures] = process.argv.slice(2);
const [port, liveMi, rounds] = figures.map(Number);

if (library === "client") {
  const { collectDefaultMetrics, register } = await import("prom-client");
  collectDefaultMetrics();
  createServer(async (_, reply) => {
    reply.setHeader("Content-Type", register.contentType).end(await register.metrics());
  }).listen(port, "127.0.0.1");
} else {
  const { PrometheusExporter } = await import("@opentelemetry/exporter-prometheus");
  const { RuntimeNodeInstrumentation } = await import("@opentelemetry/instrumentation-runtime-node");
  const { MeterProvider } = await import("@opentelemetry/sdk-metrics");
  const instrumentation = new RuntimeNodeInstrumentation();
  instrumentation.setMeterProvider(
    new MeterProvider({ readers: [new PrometheusExporter({ host: "127.0.0.1", port })] }),
  );
  instrumentation.enable();
}

const entry = () => new Array(512).fill(0.5);
const cache = Array.from({ length: liveMi * 256 }, entry);
console.log("ready");
await once(process.stdin, "data");
let next = 0;
for (let round = 0; round < rounds; round++) {
  for (let i = 0; i < 1024; i++) globalThis.scratch = entry();
  for (let i = 0; i < 128; i++) cache[next++ % cache.length] = entry();
  await sleep(20);
}
console.log("done");
process.stdin.on("end", () => process.exit(cache.length > 0 ? 0 : 1)).resume();
