import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { WorkloadPatch } from "../../../model/schemas/patch.ts";
import type { WorkloadId } from "../../../model/workload.ts";
import { useApi } from "../../api/use-api.ts";
import { Choice } from "../../components/choice.tsx";
import { CodeBlock } from "../../components/code-block.tsx";
import { Card } from "../../components/layout.tsx";
import { Loaded } from "../../components/loaded.tsx";
import { Notice } from "../../components/notice.tsx";
import { Prose } from "../../components/prose.tsx";
import { workloadPath } from "../../routing/links.ts";

type Snippet = Parameters<typeof CodeBlock>[0];

/** The ways to apply the patch that this workload has. */
function formsOf({ resources, injected, yaml, kustomize, kubectl }: WorkloadPatch): Map<string, Snippet[]> {
  const block = (
    name: string,
    caption: string,
    text: string | null,
    language: Snippet["language"] = "yaml",
  ): Snippet[] => (text === null ? [] : [{ name, caption, text, language }]);
  const apart = injected.flatMap(({ container, annotations, yaml }) =>
    block(`the YAML for ${container}`, `Injected ${container}: ${annotations ? "pod annotations" : "resources"}`, yaml),
  );
  const own = resources.flatMap(({ container, yaml }) =>
    block(`the YAML for ${container}`, `Container ${container}`, yaml),
  );
  const forms: [string, Snippet[]][] = [
    ["YAML", [...own, ...apart]],
    ["Patch", block("the patch", "For kubectl patch --patch-file", yaml)],
    ["Kustomize", block("the Kustomize patch", "For kustomization.yaml", kustomize)],
    ["kubectl", block("the command", "For a POSIX shell", kubectl, "line")],
  ];
  return new Map(forms.filter(([, blocks]) => blocks.length > 0));
}

export function Apply({ id }: { id: WorkloadId }): VNode {
  const patch = useApi<WorkloadPatch>(`${workloadPath(id)}/patch`);
  const [chosen, choose] = useState("");
  const forms = patch.data ? formsOf(patch.data) : new Map<string, Snippet[]>();
  const names = [...forms.keys()];
  const form = forms.has(chosen) ? chosen : names[0];
  const options = names.map((name) => [name, name] as const);
  return (
    <Card
      title="Apply it"
      about="rightsizer never changes a cluster"
      tools={names.length > 1 && <Choice label="Form" options={options} value={form} onChange={choose} />}
    >
      <Loaded from={patch}>
        {({ notes }) => (
          <div class="card-body stack">
            {notes.map((note) => (
              <Notice key={note} tone="info">
                <Prose text={note} />
              </Notice>
            ))}
            {forms.get(form ?? "")?.map((block) => (
              <CodeBlock key={block.name} {...block} />
            ))}
          </div>
        )}
      </Loaded>
    </Card>
  );
}
