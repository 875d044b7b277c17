// The API at 100 and 10,000 containers on Postgres, beside bare Express. Arguments: [SECONDS]
import { fork } from "node:child_process";
import { once } from "node:events";
import { packagePath } from "../src/lib/package-root.ts";
import { END, fleet, publishItems } from "../test/api/fleet.ts";
import { type Case, casesFor } from "./api/cases.ts";
import { load, type Throughput } from "./api/load.ts";
import { withPublished } from "./api/published.ts";
import { printTable } from "./product.ts";
import { stopProcess } from "./service.ts";

const SECONDS = Number(process.argv[2] ?? 3);

interface Result extends Case {
  service: Throughput;
  bare: Throughput;
}

async function warmLoad(url: string, paths: string[]): Promise<Throughput> {
  await load(url, paths, SECONDS / 3);
  return load(url, paths, SECONDS);
}

async function measure(url: string, subject: Case): Promise<Result> {
  const bare = fork(packagePath("bench/api/bare-express.ts"));
  try {
    bare.send({ url, paths: subject.paths });
    const [bareUrl] = await once(bare, "message");
    return { ...subject, service: await warmLoad(url, subject.paths), bare: await warmLoad(bareUrl, subject.paths) };
  } finally {
    await stopProcess(bare);
  }
}

function measureFleet(containers: number): Promise<Result[]> {
  const items = fleet(containers);
  return withPublished(items, async (service, db) => {
    const results: Result[] = [];
    for (const subject of casesFor(items)) results.push(await measure(service.url, subject));

    const pauses: number[] = [];
    for (const seed of [2, 3, 4]) {
      await service.longestPauseMs();
      const generation = await publishItems(db, fleet(containers, seed), { end: END + seed * 3600 });
      await service.until(({ advice }) => advice?.generation === generation);
      pauses.push(await service.longestPauseMs());
    }
    console.log(
      `${containers} containers: peak RSS ${service.peakMb()} MB; longest pause while loading each of three new generations ${pauses.join(", ")} ms`,
    );
    return results;
  });
}

const [small, large] = [await measureFleet(100), await measureFleet(10_000)];

printTable(
  large.map(({ name, judged, service, bare }, index) => {
    const atHundred = small[index]?.service.perSecond ?? 0;
    const [slower, share] = [atHundred / service.perSecond, service.perSecond / bare.perSecond];
    const met = slower <= 2 && share >= 0.2;
    if (judged && !met) process.exitCode = 1;
    return {
      Request: name,
      KB: service.meanBytes / 1000,
      "At 100, /s": atHundred,
      "At 10,000, /s": service.perSecond,
      "p99, ms": service.p99Ms,
      "Times slower": slower,
      "Bare Express, /s": bare.perSecond,
      "Share of it": share,
      Goals: `${met ? "met" : "missed"}${judged ? "" : " (not judged)"}`,
    };
  }),
);
