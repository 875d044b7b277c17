import picomatch from "picomatch";

/** `*` also matches slashes and dots, which cluster names may hold. A glob that starts with `!` rules out. */
export function anyGlob(globs: readonly string[]): (text: string | undefined) => boolean {
  const compile = (glob: string): RegExp => picomatch.makeRe(glob, { bash: true, dot: true, nocase: true });
  const wanted = globs.filter((glob) => !glob.startsWith("!")).map(compile);
  const unwanted = globs.filter((glob) => /^!./.test(glob)).map((glob) => compile(glob.slice(1)));
  const onlyRulesOut = wanted.length === 0 && unwanted.length > 0;
  return (text = "") =>
    (onlyRulesOut || wanted.some((pattern) => pattern.test(text))) && !unwanted.some((pattern) => pattern.test(text));
}
