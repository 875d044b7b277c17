import axios from "axios";
import { Mi } from "../../model/quantity.ts";
import { DeliveryError } from "./destinations.ts";

const DEADLINE_SECONDS = 30;
const MAX_REPLY_BYTES = Mi;

export async function postJson(url: string, body: string, headers: Record<string, string> = {}): Promise<void> {
  const reply = await axios
    .post<string>(url, Buffer.from(body), {
      headers: { "content-type": "application/json", "user-agent": "rightsizer", ...headers },
      signal: AbortSignal.timeout(DEADLINE_SECONDS * 1000),
      // A redirect would take the report to a host that nobody configured, or to a login page that answers 200.
      maxRedirects: 0,
      maxContentLength: MAX_REPLY_BYTES,
      responseType: "text",
      validateStatus: null,
    })
    .catch((error: NodeJS.ErrnoException) => {
      const timedOut = error.code === "ERR_CANCELED";
      throw new DeliveryError(timedOut ? `no answer in ${DEADLINE_SECONDS} s` : `the request failed (${error.code})`);
    });
  if (reply.status >= 200 && reply.status < 300) return;
  // Slack names the cause, as in `channel_is_archived`. Any other reply might echo the URL.
  const cause = /^[a-z_]{1,60}$/.test(reply.data) && !url.includes(reply.data) ? ` (${reply.data})` : "";
  throw new DeliveryError(`the server answered ${reply.status}${cause}`, Number(reply.headers["retry-after"]) || 0);
}
