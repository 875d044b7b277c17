import { Problem } from "../problem.ts";
import { defineRoute } from "../route.ts";
import { collectionRequestSchema } from "../schemas/replies.ts";

export const requestCollection = defineRoute({
  id: "requestCollection",
  method: "post",
  path: "/api/v1/collections",
  access: "admin",
  summary: "Ask for a collection now, at most once a minute",
  status: 202,
  reply: collectionRequestSchema,
  async handle(_request, { service }) {
    const waitSeconds = await service.requestCollection();
    if (waitSeconds > 0) {
      const detail = `A collection was asked for less than a minute ago. Try again in ${waitSeconds} s.`;
      throw new Problem(429, detail, { "Retry-After": String(waitSeconds) });
    }
    return { sources: service.sources().map(({ source }) => source) };
  },
});
