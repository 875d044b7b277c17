import axios from "axios";
import { codeOf, ExplainedError } from "../../lib/errors.ts";
import { Mi } from "../../model/quantity.ts";
import { type LoadedRecommendation, parseReply, type ScanReply } from "./reply.ts";

const DEADLINE_SECONDS = 60;
const PAGE_SIZE = 1000;
const MAX_PAGES = 1000;

interface ServiceRequest {
  url: string;
  token: string | undefined;
  /** Only this namespace, if one workload is all that is needed. */
  namespace: string | undefined;
}

export async function fetchAdvice({ url, token, namespace }: ServiceRequest): Promise<LoadedRecommendation[]> {
  if (!URL.canParse(url)) throw new ExplainedError("--from is not a valid URL.");
  const base = new URL(url);
  const prefix = base.pathname.replace(/(\/api\/v1(\/recommendations)?)?\/*$/, "");
  const origin = base.origin + prefix;
  const get = async (params: object): Promise<ScanReply> =>
    parseReply(await getJson(new URL(`${prefix}/api/v1/recommendations`, base), params, token, origin), origin);

  let page = await get({ limit: PAGE_SIZE, namespace });
  const items = [...page.items];
  for (let pages = 1; page.nextCursor; pages++) {
    if (pages >= MAX_PAGES) throw new ExplainedError(`${origin} has over ${MAX_PAGES} pages of advice.`);
    page = await get({ limit: PAGE_SIZE, namespace, cursor: page.nextCursor });
    items.push(...page.items);
  }
  return items;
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
