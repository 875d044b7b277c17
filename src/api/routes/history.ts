import { readAdviceHistory } from "../../store/advice/advice-history.ts";
import { readQueryAnswers } from "../../store/checks/query-answers.ts";
import { readKills, readSpecChanges } from "../../store/history/events.ts";
import { defineRoute } from "../route.ts";
import { WORKLOAD_PATH, workloadParameters } from "../schemas/parameters.ts";
import { historySchema, withIsoTime } from "../schemas/replies.ts";

export const getHistory = defineRoute({
  id: "getHistory",
  method: "get",
  path: `${WORKLOAD_PATH}/history`,
  access: "read",
  summary: "Get how a workload's advice and settings changed",
  params: workloadParameters,
  reply: historySchema,
  async handle({ params }, { db, advice }) {
    const { window, entries } = advice.catalog.workload(params);
    const unitIds = entries.map(({ unitId }) => unitId);
    const ever = { start: 0, end: window.end };
    const [changes, specChanges, kills, answers] = await Promise.all([
      readAdviceHistory(db, unitIds),
      readSpecChanges(db, unitIds, ever),
      readKills(db, unitIds, ever),
      readQueryAnswers(db, unitIds),
    ]);
    const containers = entries.map(({ container, unitId }) => ({
      container,
      advice: changes.filter((change) => change.unitId === unitId).map(({ unitId, ...change }) => withIsoTime(change)),
      specChanges: specChanges.get(unitId)?.map(withIsoTime) ?? [],
      kills: kills.get(unitId)?.map(withIsoTime) ?? [],
      queryAnswers: answers.get(unitId) ?? [],
    }));
    return { containers };
  },
});
