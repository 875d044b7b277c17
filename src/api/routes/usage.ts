import { z } from "zod";
import { DAY, STEP, toWindow } from "../../lib/time.ts";
import { readKills } from "../../store/history/events.ts";
import { readTimelines } from "../../store/history/timelines.ts";
import { defineRoute } from "../route.ts";
import { integerParameter, WORKLOAD_PATH, workloadParameters } from "../schemas/parameters.ts";
import { usageSchema, withIsoTime } from "../schemas/replies.ts";

export const getUsage = defineRoute({
  id: "getUsage",
  method: "get",
  path: `${WORKLOAD_PATH}/usage`,
  access: "read",
  summary: "Get a workload's usage in five-minute steps",
  params: workloadParameters,
  query: z.object({ days: integerParameter(1, 35).optional().describe("By default the advice's window.") }),
  reply: usageSchema,
  async handle({ params, query }, { db, advice }) {
    const { window, entries } = advice.catalog.workload(params);
    const range = query.days ? { start: window.end - query.days * DAY, end: window.end } : window;
    const unitIds = entries.map(({ unitId }) => unitId);
    const [timelines, kills] = await Promise.all([readTimelines(db, unitIds, range), readKills(db, unitIds, range)]);
    const containers = entries.map(({ container, unitId }) => {
      const steps = timelines.get(unitId)?.steps;
      return {
        container,
        cpuCores: seriesOf(steps?.cpuAll, 1e6),
        memoryBytes: seriesOf(steps?.memoryAll),
        memoryPeakBytes: seriesOf(steps?.memoryPeak),
        replicas: seriesOf(steps?.replicas),
        kills: kills.get(unitId)?.map(withIsoTime) ?? [],
      };
    });
    return { window: toWindow(range), stepSeconds: STEP, containers };
  },
});

/** Rounded to 1/`perUnit`, since further digits are only the noise of 32-bit floats. */
function seriesOf(values: Float32Array | undefined, perUnit = 1): (number | null)[] {
  return Array.from(values ?? [], (value) => (Number.isNaN(value) ? null : Math.round(value * perUnit) / perUnit));
}
