import type { Command } from "./command.ts";
import { serveCommand } from "./commands/serve.ts";

export const COMMANDS: Command[] = [serveCommand];
