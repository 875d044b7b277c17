import { execFileSync } from "node:child_process";
import { fromIso, systemClock } from "../../src/lib/time.ts";
import type { Recommendation } from "../../src/model/schemas/recommendation.ts";
import { getJson } from "../service/harness.ts";
import { runCli, startCli } from "../support/cli.ts";
import type { LiveCluster } from "./cluster/cluster.ts";

/** Advice from minutes of history, by the settings that any user has. So few steps cannot tell how spiky memory is. */
export const SHORT_HISTORY = [
  "--window=1d",
  "--min-history=0h",
  "--trusted-history=0h",
  "--trusted-days=1",
  "--memory-headroom=25%",
];

/** The environment in which a program's clock is the node's. */
async function nodeClock(cluster: LiveCluster) {
  return {
    // The `faketime` command passes no signal on, so it is only asked where its library is.
    LD_PRELOAD: execFileSync("faketime", ["-m", "-f", "+0", "printenv", "LD_PRELOAD"], { encoding: "utf8" }).trim(),
    FAKETIME: `+${Math.round((await cluster.now()) - systemClock())}`,
    FAKETIME_DONT_FAKE_MONOTONIC: "1",
    FAKETIME_FORCE_MONOTONIC_FIX: "0",
  };
}

/** Runs a command at the node's time, and gives what it printed. */
export async function rightsizer(cluster: LiveCluster, args: string[], env = {}) {
  const result = await runCli(args, { env: { ...(await nodeClock(cluster)), ...env } });
  if (result.code !== 0) throw new Error(`rightsizer ${args.join(" ")}:\n${result.stdout}${result.stderr}`);
  return result;
}

/** It does not follow the node's clock through a skip, so stop it before one. */
export async function startServe(cluster: LiveCluster, storeArgs: string[]) {
  const args = ["--port=0", `--prometheus-url=${cluster.prometheusUrl}`, "--collect-every=5m", ...SHORT_HISTORY];
  const cli = startCli(["serve", ...args, ...storeArgs], { env: await nodeClock(cluster) });
  const [, url] = await cli.waitFor(/Listening on (http:[^"\s]+)/);
  return {
    url,
    stop: cli.stop,

    /** Waits for the collection that is due at `time`. */
    async adviceAt(time: number): Promise<Recommendation[]> {
      await cluster.waitFor(time);
      const reply = await cluster.until("serve has collected", async () => {
        const reply = await getJson(`${url}/api/v1/recommendations?limit=100`);
        if (!(fromIso(reply.window?.end) >= time))
          throw new Error(`Its log:\n${cli.output.stdout}${cli.output.stderr}`);
        return reply;
      });
      return reply.items;
    },
  };
}
