import type { Where } from "../repository/source-file.ts";
import type { Value } from "../repository/value.ts";

/** An environment variable, or a Helm value that a chart may make one from. */
export interface Variable {
  name: string;
  value: Value;
  /** Its `valueFrom`. */
  from: Value;
  /** Why it is not to be written, though it counts. */
  locked?: string | undefined;
}

/** What a container is started with, once every layer is applied. */
export interface Launch {
  env: Variable[];
  envFrom: Value[];
  command: Value[];
  args: Value[];
  /** Every `volumeMounts` entry that a layer gives it. */
  mounts: Value[];
  /** Text that may reach it in ways that are not followed, such as a chart's templates. */
  unfollowed: { text: string; where(offset: number): Where }[];
  /** Something that may change the rest, and whose effect is not certain. */
  doubt?: Where | undefined;
}

export const NO_LAUNCH: Readonly<Launch> = { env: [], envFrom: [], command: [], args: [], mounts: [], unfollowed: [] };

export function variableAt(entry: Value, name = entry.get("name").text ?? ""): Variable {
  return { name, value: entry.get("value"), from: entry.get("valueFrom") };
}

export function launchAt(container: Value): Launch {
  return {
    ...NO_LAUNCH,
    env: container.items("env").map((entry) => variableAt(entry)),
    envFrom: container.items("envFrom"),
    command: container.items("command"),
    args: container.items("args"),
    mounts: container.items("volumeMounts"),
  };
}

/** The values in which a flag may stand. */
export function valuesOf({ env, command, args }: Launch): Value[] {
  return [...env.map(({ value }) => value), ...command, ...args];
}
