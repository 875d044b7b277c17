import { Agent, get } from "node:http";

const CLIENTS = 10;

export interface Throughput {
  perSecond: number;
  p99Ms: number;
  meanBytes: number;
}

/** Ten clients that each ask for the next path as soon as they have a whole reply. */
export async function load(url: string, paths: readonly string[], seconds: number): Promise<Throughput> {
  const agent = new Agent({ keepAlive: true });
  const { hostname, port } = new URL(url);
  const latencies: number[] = [];
  let [next, bytes] = [0, 0];

  const ask = (path: string | undefined): Promise<void> =>
    new Promise((resolve, reject) => {
      get({ agent, hostname, port, path }, (reply) => {
        if (reply.statusCode !== 200) reject(new Error(`${path} answered ${reply.statusCode}`));
        bytes += Number(reply.headers["content-length"]);
        reply.on("end", resolve).resume();
      }).on("error", reject);
    });

  const started = performance.now();
  async function client(): Promise<void> {
    for (let now = started; now < started + seconds * 1000; ) {
      await ask(paths[next++ % paths.length]);
      latencies.push(performance.now() - now);
      now = performance.now();
    }
  }
  await Promise.all(Array.from({ length: CLIENTS }, client));
  agent.destroy();
  return {
    perSecond: (latencies.length * 1000) / (performance.now() - started),
    p99Ms: latencies.sort((a, b) => a - b)[Math.floor(latencies.length * 0.99)] ?? 0,
    meanBytes: bytes / latencies.length,
  };
}
