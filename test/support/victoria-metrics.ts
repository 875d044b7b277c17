import { setTimeout as sleep } from "node:timers/promises";
import { findProgram } from "../../src/demo/programs/program.ts";
import type { SimulatedServer } from "../../src/demo/prometheus-server.ts";
import { answersOk, freePort, startServer } from "../../src/demo/server-process.ts";
import type { Scenario, SeriesSink } from "../../src/demo/simulator/scenario.ts";
import { simulate } from "../../src/demo/simulator/simulate.ts";
import { ByteWriter } from "../../src/demo/tsdb/byte-writer.ts";
import { valueWords } from "../../src/demo/tsdb/xor-chunk.ts";
import { tempDir } from "./cleanup.ts";

export const hasVictoriaMetrics: boolean = findProgram("victoria-metrics") !== undefined;

const REQUEST_BYTES = 8 << 20;

/** Remote write, since the plain-text imports cannot carry a staleness marker. */
class RemoteWriteRequests implements SeriesSink {
  readonly bodies: Buffer[] = [];
  readonly stats = { numSamples: 0, numSeries: 0 };
  private readonly request = new ByteWriter();
  private readonly series = new ByteWriter();
  private readonly field = new ByteWriter();

  add(labels: [string, string][], timesMs: Float64Array, values: Float64Array): void {
    const { request, series, field } = this;
    const moveInto = (parent: ByteWriter, tag: number, message: ByteWriter): void => {
      parent.uint8(tag);
      parent.sized(message.bytes);
      message.length = 0;
    };
    for (const [name, value] of labels) {
      field.uint8(0x0a);
      field.sized(Buffer.from(name));
      field.uint8(0x12);
      field.sized(Buffer.from(value));
      moveInto(series, 0x0a, field);
    }
    const valueBytes = new Uint8Array(valueWords(values).buffer);
    timesMs.forEach((time, index) => {
      field.uint8(0x09);
      field.raw(valueBytes.subarray(8 * index, 8 * index + 8));
      field.uint8(0x10);
      field.uvarint(time);
      moveInto(series, 0x12, field);
    });
    moveInto(request, 0x0a, series);
    this.stats.numSamples += timesMs.length;
    this.stats.numSeries++;
    if (request.length > REQUEST_BYTES) this.flush();
  }

  /** One Snappy block that holds a single literal, so nothing is compressed. */
  flush(): void {
    if (this.request.length === 0) return;
    const header = new ByteWriter();
    header.uvarint(this.request.length);
    header.uint8(63 << 2);
    header.raw(new Uint8Array(Uint32Array.of(this.request.length - 1).buffer));
    this.bodies.push(Buffer.concat([header.bytes, this.request.bytes]));
    this.request.length = 0;
  }
}

export async function serveOnVictoriaMetrics(scenario: Scenario): Promise<SimulatedServer> {
  const requests = new RemoteWriteRequests();
  const cluster = simulate(scenario, requests);
  requests.flush();
  const address = `127.0.0.1:${await freePort()}`;
  const url = `http://${address}`;
  const flags = ["-retentionPeriod=10y", "-search.latencyOffset=1s", ...(scenario.install?.flags ?? [])];
  const server = await startServer({
    program: "victoria-metrics",
    args: [`-storageDataPath=${tempDir()}`, `-httpListenAddr=${address}`, ...flags],
    isReady: () => answersOk(`${url}/health`),
  });
  for (const body of requests.bodies) {
    const reply = await fetch(`${url}/api/v1/write`, { method: "POST", body });
    if (!reply.ok) throw new Error(`VictoriaMetrics refused the data: ${await reply.text()}`);
  }
  await fetch(`${url}/internal/force_flush`);
  // Its index shows new series a second or two after the flush.
  await sleep(2000);
  return { ...cluster, ...requests.stats, ...server, url };
}
