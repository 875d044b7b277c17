import { packageVersion } from "../../lib/package-root.ts";
import { toIso } from "../../lib/time.ts";
import { defineRoute } from "../route.ts";
import { diagnosticsSchema } from "../schemas/replies.ts";

export const getDiagnostics = defineRoute({
  id: "getDiagnostics",
  method: "get",
  path: "/api/v1/diagnostics",
  access: "read",
  summary: "Get the state of each source and its data",
  reply: diagnosticsSchema,
  async handle({ role }, { service, clock }) {
    return {
      version: packageVersion(),
      now: toIso(clock()),
      access: role,
      store: { kind: service.embedded ? "embedded" : "postgres", reachable: service.storeAnswers() } as const,
      sources: service.sources(),
    };
  },
});
