import axios from "axios";
import { groupBy } from "../../lib/collections.ts";
import { codeOf, ExplainedError } from "../../lib/errors.ts";
import { Mi } from "../../model/quantity.ts";
import type { WorkloadId } from "../../model/workload.ts";
import { parseReply } from "./reply.ts";
import type { Advice, LoadedAdvice } from "./workloads.ts";

const DEADLINE_SECONDS = 60;
const PAGE_SIZE = 1000;
const MAX_PAGES = 1000;

interface ServiceRequest {
  url: string;
  token: string | undefined;
  /** Only this namespace, if one workload is all that is needed. */
  namespace: string | undefined;
  /** Advice whose window ends before this is stale. */
  staleBefore: number;
}

export async function fetchAdvice({ url, token, namespace, staleBefore }: ServiceRequest): Promise<LoadedAdvice> {
  if (!URL.canParse(url)) throw new ExplainedError("--from is not a valid URL.");
  const base = new URL(url);
  const prefix = base.pathname.replace(/(\/api\/v1(\/recommendations)?)?\/*$/, "");
  const origin = base.origin + prefix;
  const get = async (path: string, params: object = {}): Promise<ReturnType<typeof parseReply>> =>
    parseReply(await getJson(new URL(`${prefix}/api/v1/recommendations${path}`, base), params, token, origin), origin);

  let page = await get("", { limit: PAGE_SIZE, namespace });
  const items = [...page.items];
  for (let pages = 1; page.nextCursor; pages++) {
    if (pages >= MAX_PAGES) throw new ExplainedError(`${origin} has over ${MAX_PAGES} pages of advice.`);
    page = await get("", { limit: PAGE_SIZE, namespace, cursor: page.nextCursor });
    items.push(...page.items);
  }
  const oldest = page.window.end;
  if (oldest >= staleBefore) return { items, endOf: () => oldest };

  // The list's window is that of its oldest source, and one source that is down must not stop the others.
  const scopeOf = ({ cluster, namespace }: WorkloadId): string => `${namespace}/${cluster}`;
  const ends = new Map<string, number>();
  for (const [scope, inScope] of groupBy(items, scopeOf)) {
    const { cluster, namespace, kind, name } = inScope[0] as Advice;
    const { window } = await get(`/${[cluster, namespace, kind, name].map(encodeURIComponent).join("/")}`);
    ends.set(scope, window.end);
  }
  return { items, endOf: (workload) => ends.get(scopeOf(workload)) ?? oldest };
}

async function getJson(url: URL, params: object, token: string | undefined, origin: string): Promise<unknown> {
  const { status, data } = await axios
    .get<unknown>(url.href, {
      params,
      headers: { accept: "application/json", ...(token && { authorization: `Bearer ${token}` }) },
      signal: AbortSignal.timeout(DEADLINE_SECONDS * 1000),
      // A redirect would take the token elsewhere, or end at a login page.
      maxRedirects: 0,
      maxContentLength: 100 * Mi,
      validateStatus: null,
    })
    .catch((error) => {
      const cause = codeOf(error) === "ERR_CANCELED" ? `no answer in ${DEADLINE_SECONDS} s` : codeOf(error);
      throw new ExplainedError(`The request to ${origin} failed (${cause}).`);
    });
  if (status === 200) return data;
  const isRefusal = status === 401 || status === 403;
  const remedy = isRefusal
    ? `${token ? "Check" : "Give"} its token with --api-token or RIGHTSIZER_API_TOKEN`
    : "Check that --from is the URL of `rightsizer serve`";
  throw new ExplainedError(`${origin} answered ${status}. ${remedy}.`);
}
