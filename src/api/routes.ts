import type { Route } from "./route.ts";
import { requestCollection } from "./routes/collections.ts";
import { getDiagnostics } from "./routes/diagnostics.ts";
import { getHistory } from "./routes/history.ts";
import { getMetrics } from "./routes/metrics.ts";
import { listOutcomes } from "./routes/outcomes.ts";
import { getPatch } from "./routes/patch.ts";
import { getWorkload, listRecommendations } from "./routes/recommendations.ts";
import { getReport, listDeliveries, listReports } from "./routes/reports.ts";
import { deleteSnooze, listSnoozes, snoozeWorkload } from "./routes/snoozes.ts";
import { getSummary } from "./routes/summary.ts";
import { getUsage } from "./routes/usage.ts";

/** In the order of the reference page. */
export const ROUTES: Route[] = [
  listRecommendations,
  getWorkload,
  getUsage,
  getHistory,
  getPatch,
  getSummary,
  listReports,
  getReport,
  listDeliveries,
  listOutcomes,
  listSnoozes,
  snoozeWorkload,
  deleteSnooze,
  getDiagnostics,
  requestCollection,
  getMetrics,
];
