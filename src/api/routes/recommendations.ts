import { z } from "zod";
import { packageVersion } from "../../lib/package-root.ts";
import { toWindow } from "../../lib/time.ts";
import { filtersSchema } from "../catalog/filters.ts";
import { decodeCursor, encodeCursor, indexAfter, orderOf, positionOf, SORTS } from "../catalog/order.ts";
import { csvOf, csvParts, jsonWithItems } from "../catalog/render.ts";
import { CSV_TYPE, JSON_TYPE } from "../http/input.ts";
import { defineRoute, Raw, Streamed } from "../route.ts";
import { booleanParameter, integerParameter, WORKLOAD_PATH, workloadParameters } from "../schemas/parameters.ts";
import { listSchema, workloadSchema } from "../schemas/replies.ts";

const DEFAULT_LIMIT = 100;
const MOST_LIMIT = 1000;

export const listRecommendations = defineRoute({
  id: "listRecommendations",
  method: "get",
  path: "/api/v1/recommendations",
  access: "read",
  summary: "List the advice for each container",
  query: filtersSchema.extend({
    sort: z
      .enum(SORTS)
      .default("namespace")
      .describe(
        "`cpu` and `memory` are the capacity that the advice frees; `cpuRequest` and `memoryRequest` are today's.",
      ),
    order: z.enum(["asc", "desc"]).optional().describe("By default figures descend and text ascends."),
    limit: integerParameter(1, MOST_LIMIT)
      .optional()
      .describe(`By default ${DEFAULT_LIMIT} items, or all of them as CSV.`),
    cursor: z.string().max(8192).optional().describe("The `nextCursor` of the page before."),
    latest: booleanParameter.optional().describe("Continues from `cursor` in the newest advice, not the first page's."),
    queries: booleanParameter
      .optional()
      .describe("`false` leaves out each item's PromQL: `queries`, `limitBasis.query` and `heap.queries`."),
  }),
  reply: listSchema,
  otherTypes: [CSV_TYPE],
  cached: true,
  async handle({ query, type }, { advice }) {
    const { sort, order: direction, limit, cursor: cursorText, latest, queries, ...filters } = query;
    const order = orderOf(sort, direction);
    const cursor = cursorText ? decodeCursor(cursorText, order) : undefined;
    const catalog = cursor && !latest ? await advice.catalogOf(cursor.generations) : advice.catalog;
    const { items: selection, totals } = await catalog.select(filters, order);
    const start = cursor ? indexAfter(selection, cursor, order) : 0;
    const page = selection.slice(start, start + (limit ?? (type === CSV_TYPE ? selection.length : DEFAULT_LIMIT)));
    // Only CSV without a limit is that long. A fleet's would take much memory for each client.
    if (page.length > MOST_LIMIT)
      return new Streamed(CSV_TYPE, csvParts(page), JSON.stringify([packageVersion(), catalog.generations, query]));

    const last = start + page.length < selection.length ? page.at(-1) : undefined;
    const generations = catalog.generations.map(({ id }) => id);
    const nextCursor = last ? encodeCursor({ generations, ...positionOf(last, order) }, order) : null;
    if (type === CSV_TYPE) return new Raw(CSV_TYPE, await csvOf(page), nextCursor ? { "Next-Cursor": nextCursor } : {});

    const fields = { ...catalog.times, total: selection.length, totals, offset: start, nextCursor };
    return new Raw(JSON_TYPE, await jsonWithItems(fields, page, { queries }));
  },
});

export const getWorkload = defineRoute({
  id: "getWorkload",
  method: "get",
  path: WORKLOAD_PATH,
  access: "read",
  summary: "Get the advice for one workload",
  params: workloadParameters,
  reply: workloadSchema,
  otherTypes: [CSV_TYPE],
  cached: true,
  async handle({ params, type }, { advice }) {
    const { window, items } = advice.catalog.workload(params);
    if (type === CSV_TYPE) return new Raw(CSV_TYPE, await csvOf(items));
    return new Raw(JSON_TYPE, await jsonWithItems({ window: toWindow(window) }, items));
  },
});
