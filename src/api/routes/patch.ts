import { type AdvisedWorkload, groupWorkloads } from "../../manifests/advice/workloads.ts";
import { buildPatch } from "../../manifests/patch/build.ts";
import { workloadPatchSchema } from "../../model/schemas/patch.ts";
import { defineRoute } from "../route.ts";
import { WORKLOAD_PATH, workloadParameters } from "../schemas/parameters.ts";

export const getPatch = defineRoute({
  id: "getPatch",
  method: "get",
  path: `${WORKLOAD_PATH}/patch`,
  access: "read",
  summary: "Get the patch that applies one workload's advice",
  params: workloadParameters,
  reply: workloadPatchSchema,
  async handle({ params }, { advice, clock }) {
    const items = advice.workload(params).containers.map(({ item }) => item);
    return buildPatch(groupWorkloads(items, clock())[0] as AdvisedWorkload);
  },
});
