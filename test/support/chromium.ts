import { join } from "node:path";
import { obtainProgram } from "../../src/demo/programs/obtain-program.ts";

/** For playwright-core's `executablePath`. */
export function chromiumPath(): Promise<string> {
  return obtainProgram({
    name: "chromium",
    aliases: ["google-chrome", "chromium-browser"],
    debianPackage: "chromium",
    debianFolders: (root) => [join(root, "usr/lib/chromium")],
    installHint: "`apt install chromium` or `brew install chromium` (Google Chrome does too)",
  });
}
