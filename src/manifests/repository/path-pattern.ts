export type Captures = Partial<Record<"cluster" | "namespace", string>>;

/** Matches a file's relative path, or that of a folder above it, and gives what its placeholders stood for. */
export function pathPattern(pattern: string): (path: string) => Captures | undefined {
  const named = new Set<string>();
  const translate = (token: string, name: string | undefined): string => {
    if (name) return named.has(name) ? `\\k<${name}>` : `(?<${named.add(name) && name}>[^/]+)`;
    return { "**/": "(?:[^/]+/)*", "**": ".*", "*": "[^/]*" }[token] ?? `\\${token}`;
  };
  const cleaned = pattern.replaceAll("\\", "/").replace(/^\.(\/|$)|\/$/g, "") || "**";
  const expression = new RegExp(`^${cleaned.replace(/\{(\w+)\}|\*\*\/|\*\*?|[.+?^$()[\]|]/g, translate)}(?:/|$)`);
  return (path) => {
    const match = expression.exec(path);
    return match ? { ...match.groups } : undefined;
  };
}
