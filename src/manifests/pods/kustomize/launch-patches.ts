import type { Value } from "../../repository/value.ts";
import { type Launch, launchAt, type Variable, variableAt } from "../launch.ts";

const LISTS = ["envFrom", "command", "args"] as const;

/** After a strategic merge patch: `env` merges by name, and the other lists are replaced. */
export function mergeLaunch(below: Launch, entry: Value): Launch {
  const patch = launchAt(entry);
  const merged = { ...below, env: mergeEnv(below.env, entry.get("env")), mounts: [...below.mounts, ...patch.mounts] };
  for (const key of LISTS) if (entry.get(key).exists) merged[key] = patch[key];
  return merged;
}

function mergeEnv(below: Variable[], patch: Value): Variable[] {
  if (!patch.exists) return below;
  const isDirective = (entry: Value): boolean => !entry.get("name").exists;
  const replaces = patch.items().some((entry) => isDirective(entry) && entry.get("$patch").text !== "merge");
  const kept = patch.isSet && !replaces ? below : [];
  const entries = patch.items().filter((entry) => !isDirective(entry));
  const named = entries
    .filter((entry) => entry.get("$patch").text !== "delete")
    .map((entry) => {
      const { name, value, from } = variableAt(entry);
      const old = entry.get("$patch").text === "replace" ? undefined : kept.findLast((each) => each.name === name);
      return { name, value: value.exists || !old ? value : old.value, from: from.exists || !old ? from : old.from };
    });
  const names = new Set(entries.map((entry) => entry.get("name").text));
  // As with containers, Kustomize moves the entries that a patch names to the front.
  return [...named, ...kept.filter(({ name }) => !names.has(name))];
}

/** After a JSON patch's `add`, `replace` or `remove` at `keys` in the container. */
export function patchLaunch(launch: Launch, keys: string[], operation: Value): Launch {
  const [key, index, part, ...deeper] = keys;
  const [op, value] = [operation.get("op").text, operation.get("value")];
  const added = op === "remove" ? [] : index === undefined ? value.items() : [value];
  if (key === "volumeMounts") return { ...launch, mounts: [...launch.mounts, ...added] };
  const list = key === "env" ? key : LISTS.find((name) => name === key);
  if (!list) return launch;

  const { length } = launch[list];
  const position = index === "-" ? length : Number(index ?? 0);
  const isInsertion = op === "add" && part === undefined;
  const isThere = index === undefined || position < length + Number(isInsertion);
  if (isThere && part === undefined) {
    const removed = index === undefined ? length : Number(!isInsertion);
    if (list !== "env") return { ...launch, [list]: launch[list].toSpliced(position, removed, ...added) };
    return { ...launch, env: launch.env.toSpliced(position, removed, ...added.map((entry) => variableAt(entry))) };
  }
  const old = list === "env" && isThere && deeper.length === 0 ? launch.env[position] : undefined;
  if (old && (part === "value" || part === "valueFrom")) {
    return { ...launch, env: launch.env.with(position, { ...old, [part === "value" ? part : "from"]: value }) };
  }
  const unfollowed = [...launch.unfollowed, { text: value.leaves().join("\n"), where: () => operation.where }];
  return { ...launch, unfollowed, doubt: launch.doubt ?? operation.where };
}
