import { readFileSync } from "node:fs";
import { COMMANDS } from "../src/cli/commands.ts";
import { groupOf, OPTION_GROUPS, OWN_GROUP } from "../src/cli/program.ts";
import { sectionsSchema } from "../src/config/config.ts";
import { alternativesOf, fileSchema, isSchema, type JsonSchema, toJsonSchema } from "../src/config/file-schema.ts";
import { flagOf, type Option } from "../src/config/option.ts";
import { packagePath } from "../src/lib/package-root.ts";

const PAGE = "docs/configuration.md";
const MARKER = "<!-- `npm run generate` writes the rest of this page. -->";

/** What each generated file should hold, by its path in the project. */
export function generatedFiles(): Record<string, string> {
  const { $schema, ...schema } = toJsonSchema(fileSchema(COMMANDS.map(({ options }) => options)));
  const [introduction] = readFileSync(packagePath(PAGE), "utf8").split(MARKER);
  return {
    "config.schema.json": `${JSON.stringify({ $schema, title: "rightsizer config file", ...schema }, null, 2)}\n`,
    [PAGE]: `${introduction}${[MARKER, ...describeOptions(), ...describeSections()].join("\n\n")}\n`,
  };
}

function table(headings: string[], rows: string[][]): string {
  const line = (cells: string[]): string => `| ${cells.map((cell) => cell.replaceAll("|", "\\|")).join(" | ")} |`;
  return [line(headings), `|${"---|".repeat(headings.length)}`, ...rows.map(line)].join("\n");
}

function code(text: string | undefined): string {
  return text === undefined ? "" : `\`${text}\``;
}

function describeOptions(): string[] {
  const shared = Object.entries(OPTION_GROUPS).map(([title, options]) => ({ title, options: Object.entries(options) }));
  const own = COMMANDS.map(({ name, options }) => ({
    title: code(name),
    options: Object.entries(options).filter(([, option]) => groupOf(option) === OWN_GROUP),
  }));
  const groups = [...shared, ...own].filter(({ options }) => options.length > 0);
  return [
    "## Options",
    ...groups.flatMap(({ title, options }) => [
      `### ${title}`,
      table(["Flag", "Key", "Default", "Meaning"], options.map(optionRow)),
    ]),
  ];
}

function optionRow([key, option]: [string, Option]): string[] {
  const { placeholder } = option.type;
  const value = option.bare === undefined ? `<${placeholder}>` : `[${placeholder}]`;
  return [
    code(placeholder === null ? flagOf(key) : `${flagOf(key)} ${value}`),
    groupOf(option) === "General" ? "" : code(key),
    option.default?.split(",").map(code).join(", ") ?? "",
    `${option.help}${option.multiple ? " (a list)" : ""}`,
  ];
}

function describeSections(): string[] {
  const sections = Object.entries(toJsonSchema(sectionsSchema).properties ?? {});
  return [
    "## Sections",
    "`[]` marks the entries of a list, and `*` a name of your choice.",
    ...sections.flatMap(([name, schema]) => {
      if (!isSchema(schema)) return [];
      const rows = keyRows(name, schema).filter(([key]) => key !== code(name));
      return [
        `### ${code(name)}`,
        schema.description ?? [],
        table(["Key", "Value", "Default", "Meaning"], rows),
      ].flat();
    }),
  ];
}

function keyRows(path: string, schema: JsonSchema): string[][] {
  const forms = alternativesOf(schema);
  const children = forms.flatMap((form): [string, unknown][] => [
    ...Object.entries(form.properties ?? {}).map(([key, child]): [string, unknown] => [`${path}.${key}`, child]),
    [`${path}.*`, form.additionalProperties],
    [`${path}[]`, form.items],
  ]);
  const inner = children.flatMap(([key, child]) => (isSchema(child) ? [{ key, child }] : []));
  const options = inner.filter(({ child }) => isOption(child));
  const choices = forms.flatMap((form) => form.enum ?? []).map((choice) => code(String(choice)));
  const types = forms.flatMap((form) => (form.enum ? [] : (form.type ?? [])));
  // Where text will do, numbers and booleans are read as text.
  const kinds = types.filter((type) => !types.includes("string") || !["number", "boolean"].includes(type));
  const value = [...choices, ...new Set(kinds.map((type) => TYPE_NAMES[type] ?? type))].join(" or ");
  const fallback = typeof schema.default === "object" ? undefined : schema.default?.toString();
  // The entries of a list need a row only to name their choices.
  const isWorthARow = !path.endsWith("[]") || choices.length > 0;
  return [
    ...(isWorthARow ? [[code(path), value, code(fallback), schema.description ?? ""]] : []),
    ...(options.length > 0 ? [[code(`${path}.KEY`), "", "", describeOptionKeys(options.map(({ key }) => key))]] : []),
    ...inner.flatMap(({ key, child }) => (isOption(child) ? [] : keyRows(key, child))),
  ];
}

const TYPE_NAMES: Record<string, string> = { string: "text", array: "list", object: "mapping" };

function isOption(schema: JsonSchema): boolean {
  return alternativesOf(schema).some((form) => form["x-option"]);
}

function describeOptionKeys(paths: string[]): string {
  const keys = paths.map((path) => path.slice(path.lastIndexOf(".") + 1));
  const [group] = Object.entries(OPTION_GROUPS).find(([, options]) => keys.every((key) => key in options)) ?? [];
  return group
    ? `An option under [${group}](#${group.toLowerCase()}).`
    : `One of the options ${keys.map(code).join(", ")}.`;
}
