import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { once } from "node:events";
import { mkdirSync, readdirSync, readFileSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { dirname, join } from "node:path";
import { afterEach, beforeEach, describe, expect, test, vi } from "vitest";
import { obtainProgram } from "../../src/demo/programs/obtain-program.ts";
import { findProgram } from "../../src/demo/programs/program.ts";
import { cleanUpLater, tempDir } from "../support/cleanup.ts";

const GREETER = {
  name: "rightsizer-greeter",
  debianPackage: "rightsizer-greeter",
  debianFolders: (root) => [join(root, "usr/bin")],
  installHint: "`apt install rightsizer-greeter`",
};
const sha256 = (bytes) => createHash("sha256").update(bytes).digest("hex");
const run = (program, ...args) => execFileSync(program, args, { encoding: "utf8" }).trim();

function write(path, text) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, text, { mode: 0o755 });
  return path;
}

/** Serves the folder's files on loopback. */
async function serveFiles(folder) {
  const server = createServer((request, response) => {
    const file = readdirSync(folder).find((name) => request.url.endsWith(`/${name}`));
    response.writeHead(file ? 200 : 404).end(file && readFileSync(join(folder, file)));
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  cleanUpLater(() => void server.close());
  return { url: `http://127.0.0.1:${server.address().port}`, server };
}

let cache: string;
beforeEach(() => {
  cache = tempDir();
  vi.stubEnv("XDG_CACHE_HOME", cache);
  vi.stubEnv("no_proxy", "127.0.0.1");
  vi.spyOn(process.stderr, "write").mockReturnValue(true);
});
afterEach(() => {
  vi.unstubAllEnvs();
  vi.restoreAllMocks();
});

test("a program on PATH is used as it is", async () => {
  const installed = write(join(tempDir(), GREETER.name), "#!/bin/sh\n");
  vi.stubEnv("PATH", dirname(installed));
  expect(await obtainProgram(GREETER)).toBe(installed);
  expect(readdirSync(cache)).toEqual([]);
});

describe("without apt", () => {
  async function publishRelease() {
    const folder = tempDir();
    write(join(folder, "greeter-1.0", GREETER.name), "#!/bin/sh\necho hello\n");
    const archive = join(folder, "greeter.tar.gz");
    run("tar", "-czf", archive, "-C", folder, "greeter-1.0");
    const tools = tempDir();
    for (const tool of ["tar", "gzip"]) symlinkSync(findProgram(tool), join(tools, tool));
    vi.stubEnv("PATH", tools);
    const { url, server } = await serveFiles(folder);
    return { release: { url: `${url}/greeter.tar.gz`, sha256: sha256(readFileSync(archive)) }, server };
  }

  test("the release is downloaded once", async () => {
    const { release, server } = await publishRelease();
    const [path, other] = await Promise.all([1, 2].map(() => obtainProgram({ ...GREETER, release })));
    expect(run(path)).toBe("hello");
    expect(other).toBe(path);
    server.close();
    expect(await obtainProgram({ ...GREETER, release })).toBe(path);
  });

  test("a release with another checksum is not unpacked, and the error says what to install", async () => {
    const { release } = await publishRelease();
    const failure = obtainProgram({ ...GREETER, release: { ...release, sha256: "0".repeat(64) } });
    await expect(failure).rejects.toThrow(/no apt-get\n.*SHA-256 .*\nInstall it with `apt install rightsizer-greeter`/);
    expect(readdirSync(join(cache, "rightsizer"))).toEqual([]);
  });
});

test.skipIf(!findProgram("apt-get"))("a Debian package is unpacked with the libraries it depends on", async () => {
  const repository = tempDir();
  function addPackage(name, depends, file, text) {
    const tree = tempDir();
    const control = `Package: ${name}\nVersion: 1\nArchitecture: all\nMaintainer: none\nDescription: test\n${depends}`;
    write(join(tree, "DEBIAN/control"), control);
    write(join(tree, file), text);
    const deb = join(repository, `${name}.deb`);
    run("dpkg-deb", "--build", "--nocheck", tree, deb);
    return `${control}Filename: ${name}.deb\nSize: ${statSync(deb).size}\nSHA256: ${sha256(readFileSync(deb))}\n`;
  }
  const readLibrary = '#!/bin/sh\nIFS=:\nfor f in $LD_LIBRARY_PATH; do cat "$f/greeting" 2>/dev/null; done\nexit 0\n';
  const packages = [
    addPackage(GREETER.name, "Depends: libgreeting\n", `usr/bin/${GREETER.name}`, readLibrary),
    addPackage("libgreeting", "", "usr/lib/any-linux-gnu/greeting", "hello"),
  ];
  write(join(repository, "Packages"), packages.join("\n"));
  const { url } = await serveFiles(repository);
  const etc = tempDir();
  write(join(etc, "sources.list"), `deb [trusted=yes] ${url}/ ./\n`);
  const settings = `Dir::Etc "${etc}";\nDir::State::status "${write(join(etc, "status"), "")}";\n`;
  vi.stubEnv("APT_CONFIG", write(join(etc, "own.conf"), settings));

  expect(run(await obtainProgram(GREETER))).toBe("hello");
});
