import { isatty } from "node:tty";
import { type DestinationStream, destination, type Logger, pino, stdTimeFunctions } from "pino";
import { ExplainedError, messageOf } from "../lib/errors.ts";
import { printable } from "../lib/terminal.ts";

const STDERR = 2;

/** JSON lines on stderr, or plain ones if that is a terminal. Each thread makes its own. */
export function createLog(level: string): Logger {
  const stderr = destination({ fd: STDERR, sync: true });
  const options = {
    level,
    base: null,
    timestamp: stdTimeFunctions.isoTime,
    formatters: { level: (label: string): object => ({ level: label }) },
    // An error's other fields may hold a request's headers or a query's parameters.
    serializers: { err: describeError },
  };
  return pino(options, isatty(STDERR) ? plainLines(stderr) : stderr);
}

function describeError(error: unknown): string {
  return (error instanceof Error && !(error instanceof ExplainedError) && error.stack) || messageOf(error);
}

function plainLines(stream: DestinationStream): DestinationStream {
  return {
    write(json: string): void {
      const { time, level, msg, ...fields } = JSON.parse(json);
      const details = Object.entries(fields).map(([name, value]) => `  ${name}=${value}`);
      stream.write(`${printable(`${time.slice(11, 19)} ${level.padEnd(5)} ${msg}${details.join("")}`)}\n`);
    },
  };
}
