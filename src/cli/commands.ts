import type { Command } from "./command.ts";
import { backtestCommand } from "./commands/backtest.ts";
import { demoCommand } from "./commands/demo.ts";
import { doctorCommand } from "./commands/doctor.ts";
import { editCommand } from "./commands/edit.ts";
import { explainCommand } from "./commands/explain.ts";
import { patchCommand } from "./commands/patch.ts";
import { reportCommand } from "./commands/report.ts";
import { scanCommand } from "./commands/scan.ts";
import { serveCommand } from "./commands/serve.ts";
import { verifyCommand } from "./commands/verify.ts";

export const COMMANDS: Command[] = [
  scanCommand,
  explainCommand,
  patchCommand,
  editCommand,
  serveCommand,
  reportCommand,
  doctorCommand,
  verifyCommand,
  backtestCommand,
  demoCommand,
];
