import type { Command } from "./command.ts";
import { backtestCommand } from "./commands/backtest.ts";
import { demoCommand } from "./commands/demo.ts";
import { doctorCommand } from "./commands/doctor.ts";
import { explainCommand } from "./commands/explain.ts";
import { reportCommand } from "./commands/report.ts";
import { scanCommand } from "./commands/scan.ts";
import { serveCommand } from "./commands/serve.ts";
import { verifyCommand } from "./commands/verify.ts";

export const COMMANDS: Command[] = [
  scanCommand,
  explainCommand,
  serveCommand,
  reportCommand,
  doctorCommand,
  verifyCommand,
  backtestCommand,
  demoCommand,
];
