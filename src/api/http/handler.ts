import { createHash, type Hash } from "node:crypto";
import { pipeline } from "node:stream/promises";
import type { Request, RequestHandler, Response } from "express";
import { LRUCache } from "lru-cache";
import { codeOf } from "../../lib/errors.ts";
import { sum } from "../../lib/statistics.ts";
import { oncePerCatalog } from "../catalog/catalog.ts";
import { slicesOf } from "../catalog/slices.ts";
import { type ApiContext, Raw, type Route, Streamed } from "../route.ts";
import { type AccessSettings, authorise, type Requester } from "./access.ts";
import { Problem } from "./errors.ts";
import { chooseType, inputReader, JSON_TYPE, typesOf } from "./input.ts";

interface Prepared {
  headers: Record<string, string>;
  parts: Buffer[];
  length: number;
}

const ANYONE: Requester = { role: "read", user: null, snoozing: { possible: false, teams: [] } };
const CACHE_BYTES = 16 * 2 ** 20;
const BYTES_PER_CACHE_ENTRY = 1024;
const PARTS_PER_SLICE = 20;

/** The replies of `cached` routes, for as long as the catalog is the same. */
const repliesOf = oncePerCatalog(
  () =>
    new LRUCache<string, Prepared>({
      maxSize: CACHE_BYTES,
      sizeCalculation: ({ length }, key) => length + key.length + BYTES_PER_CACHE_ENTRY,
    }),
);

/** Comes before the body is read. */
export function guard(route: Route, access: AccessSettings): RequestHandler {
  return (request, response, next) => {
    const requester = route.access === "open" ? ANYONE : authorise(request, access);
    if (route.access === "admin" && requester.role !== "admin") {
      throw new Problem(403, "This needs the admin token (--admin-token).");
    }
    if (route.access === "team" && requester.role !== "admin" && requester.snoozing.teams.length === 0) {
      throw new Problem(403, "This needs the admin token (--admin-token), or a token or group of the workload's team.");
    }
    response.locals.requester = requester;
    next();
  };
}

export function handler(route: Route, started: Promise<ApiContext>): RequestHandler {
  const types = typesOf(route);
  const readInput = inputReader(route);

  return async (request, response) => {
    const type = chooseType(request, types);
    const context = await started;
    const replies = route.cached && repliesOf(context.advice.catalog);
    const key = `${type} ${request.url}`;
    let prepared = replies?.get(key);
    if (!prepared) {
      const { requester } = response.locals;
      const clientGone = (): AbortSignal => signalOfClosing(response);
      const reply = await route.handle({ ...readInput(request), type, requester, clientGone }, context);
      if (reply instanceof Streamed) return sendStreamed(reply, request, response);
      prepared = await prepare(reply instanceof Raw ? reply : new Raw(JSON_TYPE, JSON.stringify(reply) ?? ""));
      replies?.set(key, prepared);
    }
    const { headers, parts, length } = prepared;
    response.status(route.status ?? 200).set(headers);
    // Not `request.fresh`: fetch() sends Cache-Control: no-cache with If-None-Match, which Express takes as a reload.
    if (route.method === "get" && isKnown(request, headers.ETag as string)) response.status(304).end();
    else if (parts.length === 1) response.send(parts[0]);
    else await stream(parts, response.set("Content-Length", String(length)));
  };
}

async function sendStreamed({ type, parts, madeFrom }: Streamed, request: Request, response: Response): Promise<void> {
  const etag = madeFrom && etagOf(createHash("sha1").update(madeFrom));
  response.set({ ...headersFor(type), ...(etag && { ETag: etag }) });
  if (etag && isKnown(request, etag)) response.status(304).end();
  else await stream(parts, response);
}

async function stream(parts: AsyncIterable<string | Buffer> | Buffer[], response: Response): Promise<void> {
  await pipeline(parts, response).catch((error) => {
    // The client has gone.
    if (codeOf(error) !== "ERR_STREAM_PREMATURE_CLOSE") throw error;
  });
}

function signalOfClosing(response: Response): AbortSignal {
  const closed = new AbortController();
  if (response.closed) closed.abort();
  else response.once("close", () => closed.abort());
  return closed.signal;
}

function isKnown({ headers }: Request, etag: string): boolean {
  return headers["if-none-match"]?.includes(etag) === true;
}

function etagOf(hash: Hash): string {
  return `"${hash.digest("base64url")}"`;
}

async function prepare({ type, body, headers }: Raw): Promise<Prepared> {
  const parts = [typeof body === "string" ? Buffer.from(body) : body].flat();
  const hash = createHash("sha1");
  for await (const slice of slicesOf(parts, PARTS_PER_SLICE)) for (const part of slice) hash.update(part);
  return {
    parts,
    length: sum(parts, (part) => part.length),
    headers: { ...headersFor(type), ETag: etagOf(hash), ...headers },
  };
}

function headersFor(type: string): Record<string, string> {
  return { "Content-Type": type, "Cache-Control": "private, no-cache", Vary: "Accept" };
}
