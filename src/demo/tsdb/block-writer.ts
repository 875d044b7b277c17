import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { SeriesSink } from "../simulator/scenario.ts";
import { type ChunkPlace, encodeIndex, SEPARATOR } from "./block-index.ts";
import { ByteWriter } from "./byte-writer.ts";
import { SAMPLES_PER_CHUNK, valueWords, XorChunkEncoder } from "./xor-chunk.ts";

const BLOCK_ID = "01HZZZZZZZZZZZZZZZZZZZZZZZ";
const SEGMENT_HEADER = Buffer.from("85bd40dd01000000", "hex");
const SEGMENT_BYTES = 64 << 20;
const XOR_ENCODING = 1;

export interface BlockStats {
  numSamples: number;
  numSeries: number;
}

/** Writes one block into a Prometheus data folder. CONTRIBUTING.md says why promtool does not. */
export class BlockWriter implements SeriesSink {
  private readonly folder: string;
  private readonly series = new Map<string, ChunkPlace[]>();
  private readonly encoder = new XorChunkEncoder();
  private readonly segment = new ByteWriter();
  private segmentNumber = 0;
  private samples = 0;
  private minTime = Infinity;
  private maxTime = -Infinity;

  constructor(dataDir: string) {
    this.folder = join(dataDir, BLOCK_ID);
  }

  add(labels: [string, string][], timesMs: Float64Array, values: Float64Array): void {
    if (this.segment.length === 0) this.segment.raw(SEGMENT_HEADER);
    const key = labels.flat().join(SEPARATOR);
    const chunks = this.series.get(key) ?? [];
    const words = valueWords(values);
    for (let from = 0; from < timesMs.length; from += SAMPLES_PER_CHUNK) {
      const to = Math.min(timesMs.length, from + SAMPLES_PER_CHUNK);
      const reference = this.segmentNumber * 2 ** 32 + this.segment.length;
      chunks.push({ firstMs: timesMs[from] ?? 0, lastMs: timesMs[to - 1] ?? 0, reference });
      const chunk = this.encoder.encode(timesMs, words, from, to);
      this.segment.uvarint(chunk.length);
      const offset = this.segment.length;
      this.segment.uint8(XOR_ENCODING);
      this.segment.raw(chunk);
      this.segment.checksumFrom(offset);
    }
    chunks.sort((a, b) => a.firstMs - b.firstMs);
    if (chunks.some((chunk, i) => i > 0 && chunk.firstMs <= (chunks[i - 1]?.lastMs ?? 0))) {
      throw new Error(`series written twice: ${labels.map((pair) => pair.join("=")).join(" ")}`);
    }
    this.series.set(key, chunks);
    this.samples += timesMs.length;
    this.minTime = Math.min(this.minTime, timesMs[0] ?? Infinity);
    this.maxTime = Math.max(this.maxTime, timesMs.at(-1) ?? -Infinity);
    if (this.segment.length > SEGMENT_BYTES) this.finishSegment();
  }

  close(): BlockStats {
    const stats = { numSamples: this.samples, numSeries: this.series.size };
    if (this.samples === 0) return stats;
    if (this.segment.length > 0) this.finishSegment();
    writeFileSync(join(this.folder, "index"), encodeIndex(this.series));
    const compaction = { level: 1, sources: [BLOCK_ID] };
    const meta = { ulid: BLOCK_ID, minTime: this.minTime, maxTime: this.maxTime + 1, stats, compaction, version: 1 };
    writeFileSync(join(this.folder, "meta.json"), JSON.stringify(meta));
    return stats;
  }

  private finishSegment(): void {
    const folder = join(this.folder, "chunks");
    mkdirSync(folder, { recursive: true });
    writeFileSync(join(folder, String(++this.segmentNumber).padStart(6, "0")), this.segment.bytes);
    this.segment.length = 0;
  }
}
