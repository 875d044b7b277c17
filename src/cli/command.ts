import type { Config } from "../config/config.ts";
import type { OptionTable, OptionValues } from "../config/option.ts";

export interface Invocation<Table extends OptionTable> {
  /** From flags, then variables, then the config file, then defaults. */
  options: OptionValues<Table>;
  /** The config file's sections, with their defaults. */
  config: Config;
  args: string[];
}

/** Declaring a command loads no library: `run` imports what it needs, so `--help` stays quick. */
export interface Command<Table extends OptionTable = OptionTable> {
  name: string;
  summary: string;
  /** In Commander's notation, such as `<path...>`. */
  arguments?: string;
  options: Table;
  /** The exit code for an error; 1 unless given. */
  failureCode?: number;
  /** Resolves to the exit code. */
  run(invocation: Invocation<Table>): Promise<number>;
}

export function defineCommand<const Table extends OptionTable>(command: Command<Table>): Command<Table> {
  return command;
}
