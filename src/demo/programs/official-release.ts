import { createHash } from "node:crypto";
import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import axios from "axios";
import { type Program, runTool } from "./program.ts";

const DOWNLOAD_TIMEOUT_MS = 15 * 60_000;
const MAX_ARCHIVE_BYTES = 512 << 20;

/** Unpacks the program's release into `folder`, only if it has the pinned checksum. */
export async function unpackOfficialRelease({ release }: Program, folder: string): Promise<void> {
  if (!release) throw new Error("none is pinned for this system");
  const { data } = await axios.get<Buffer>(release.url, {
    responseType: "arraybuffer",
    maxContentLength: MAX_ARCHIVE_BYTES,
    signal: AbortSignal.timeout(DOWNLOAD_TIMEOUT_MS),
  });
  const sha256 = createHash("sha256").update(data).digest("hex");
  if (sha256 !== release.sha256) throw new Error(`${release.url} has the SHA-256 ${sha256}, not ${release.sha256}`);
  const archive = join(folder, "release.tar.gz");
  writeFileSync(archive, data);
  await runTool("tar", ["-xzf", archive, "-C", folder, "--strip-components=1", "--no-same-owner"]);
  rmSync(archive);
}
