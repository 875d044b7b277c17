import type { z } from "zod";
import type { Config } from "../config/config.ts";
import type { Clock } from "../lib/time.ts";
import type { WhatIf } from "../model/schemas/what-if.ts";
import type { Database } from "../store/database.ts";
import type { LiveCatalog } from "./catalog/live-catalog.ts";
import type { Requester, Role } from "./http/access.ts";
import type { DiagnosticsReply, SourceStatus } from "./schemas/replies.ts";
import type { WhatIfQuery } from "./schemas/what-if-query.ts";

export interface ApiContext {
  db: Database;
  config: Config;
  clock: Clock;
  advice: LiveCatalog;
  service: ServiceState;
}

/** What the API may know and ask of the service around it. */
export interface ServiceState {
  embedded: boolean;
  writeTokens: DiagnosticsReply["writeTokens"];
  storeAnswers(): boolean;
  /** As last read from the store, so it also answers while the store is down. */
  sources(): SourceStatus[];
  /** Resolves to the seconds to wait if the last request was too recent, else to 0. */
  requestCollection(): Promise<number>;
  /** Answers off the serving thread, from the stored history of these sources. */
  whatIf(query: WhatIfQuery, sourceKeys: string[], clientGone: AbortSignal): Promise<WhatIf>;
  /** The process's own metrics, in Prometheus's text format. */
  metrics(): Promise<string>;
}

/** A body that is sent as it is: text of another type, or JSON that is already serialised. */
export class Raw {
  constructor(
    readonly type: string,
    readonly body: string | Buffer | Buffer[],
    readonly headers: Record<string, string> = {},
  ) {}
}

/** A body that is sent as it is made. It has an ETag only if it has `madeFrom`, which names all that decides it. */
export class Streamed {
  constructor(
    readonly type: string,
    readonly parts: AsyncIterable<string | Buffer>,
    readonly madeFrom?: string,
  ) {}
}

interface ApiRequest<Params, Query, Body> {
  params: Params;
  query: Query;
  body: Body;
  /** The media type that `Accept` chose: `application/json` or one of the route's `otherTypes`. */
  type: string;
  requester: Requester;
  /** Gives a signal that aborts once nobody waits for the reply. */
  clientGone(): AbortSignal;
}

/** One declaration gives validation, the handler's types and the OpenAPI entry. */
export interface Route<
  Params extends z.ZodObject = z.ZodObject,
  Query extends z.ZodObject = z.ZodObject,
  Body extends z.ZodType = z.ZodType,
  Reply extends z.ZodType = z.ZodType,
> {
  /** The OpenAPI operation id, such as `listRecommendations`. */
  id: string;
  method: "get" | "post" | "put" | "delete";
  /** In OpenAPI's notation: `/api/v1/reports/{id}`. */
  path: string;
  /**
   * `read` needs any token, `admin` the admin token, and `open` none. `team` also lets in the members of any team, so
   * its handler must call `requireTeam` before it changes anything.
   */
  access: "open" | "team" | Role;
  summary: string;
  params?: Params;
  /** Values arrive as text, and as a list when repeated. Unknown parameters are refused. */
  query?: Query;
  body?: Body;
  /** 200 unless given. */
  status?: 201 | 202 | 204;
  /** The JSON reply, if there is one. */
  reply?: Reply;
  /** Further media types, for which `handle` returns a `Raw`. */
  otherTypes?: string[];
  /** The reply depends only on the request and the catalog, so it is kept until the catalog changes. */
  cached?: true;
  handle(
    request: ApiRequest<z.output<Params>, z.output<Query>, z.output<Body>>,
    context: ApiContext,
  ): Promise<z.input<Reply> | Raw | Streamed>;
}

export function defineRoute<
  Params extends z.ZodObject,
  Query extends z.ZodObject,
  Body extends z.ZodType,
  Reply extends z.ZodType,
>(route: Route<Params, Query, Body, Reply>): Route<Params, Query, Body, Reply> {
  return route;
}
