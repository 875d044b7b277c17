import { once } from "node:events";
import { createServer, type IncomingHttpHeaders } from "node:http";
import type { AddressInfo } from "node:net";
import { buffer, text } from "node:stream/consumers";
import PostalMime, { type Email } from "postal-mime";
import { SMTPServer, type SMTPServerOptions } from "smtp-server";
import { cleanUpLater } from "../support/cleanup.ts";

export interface Post {
  path: string;
  headers: IncomingHttpHeaders;
  body: string;
}

type Reply = [status: number, body?: string, headers?: Record<string, string>];

/** Accepts every post, unless `refuse` gives another reply. */
export async function startWebhookReceiver(refuse: (post: Post) => Reply | undefined = () => undefined) {
  const accepted: Post[] = [];
  const refused: Post[] = [];
  const server = createServer(async (request, response) => {
    const post = { path: request.url ?? "", headers: request.headers, body: await text(request) };
    const refusal = refuse(post);
    (refusal ? refused : accepted).push(post);
    const [status, body, headers] = refusal ?? [200, "ok"];
    response.writeHead(status, { connection: "close", ...headers }).end(body);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  cleanUpLater(() => void server.close());
  return { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, accepted, refused };
}

/** Accepts every mail, unless `refuse` says otherwise for its recipient. */
export async function startMailServer(refuse = (_to: string) => false, options: SMTPServerOptions = {}) {
  const mails: Email[] = [];
  const server = new SMTPServer({
    authOptional: true,
    disabledCommands: ["STARTTLS"],
    disableReverseLookup: true,
    closeTimeout: 100,
    onRcptTo: ({ address }, _session, done) =>
      done(refuse(address) ? Object.assign(new Error("Try again later"), { responseCode: 451 }) : undefined),
    async onData(stream, _session, done) {
      mails.push(await PostalMime.parse(await buffer(stream)));
      done();
    },
    ...options,
  });
  server.on("error", () => {});
  await once(server.listen(0, "127.0.0.1"), "listening");
  cleanUpLater(() => new Promise<void>((resolve) => server.close(resolve)));
  const { port } = server.server.address() as AddressInfo;
  const smtp = { host: "127.0.0.1", port, security: "none" as const, from: "rightsizer@example.com" };
  return { smtp, mails, mailsTo: (address: string) => mails.filter(({ to }) => to?.[0]?.address === address) };
}
