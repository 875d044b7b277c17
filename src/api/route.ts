import type { z } from "zod";
import type { ApiContext } from "./context.ts";
import type { Role } from "./http/access.ts";

/** `read` needs either token, `admin` the admin token, and `open` none. */
export type Access = "open" | Role;

/** A body that is sent as it is: text of another type, or JSON that is already serialised. */
export class Raw {
  readonly type: string;
  readonly body: string | Buffer;
  readonly headers: Record<string, string>;

  constructor(type: string, body: string | Buffer, headers: Record<string, string> = {}) {
    this.type = type;
    this.body = body;
    this.headers = headers;
  }
}

export interface ApiRequest<Params, Query, Body> {
  params: Params;
  query: Query;
  body: Body;
  /** The media type that `Accept` chose: `application/json` or one of the route's `otherTypes`. */
  type: string;
  /** The name that an authenticating proxy gave. */
  user: string | null;
  role: Role;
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
  access: Access;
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
  ): Promise<z.input<Reply> | Raw>;
}

export function defineRoute<
  Params extends z.ZodObject,
  Query extends z.ZodObject,
  Body extends z.ZodType,
  Reply extends z.ZodType,
>(route: Route<Params, Query, Body, Reply>): Route<Params, Query, Body, Reply> {
  return route;
}
