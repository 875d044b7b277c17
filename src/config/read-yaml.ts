import { homedir } from "node:os";
import { dirname, resolve } from "node:path";
import {
  type Alias,
  isAlias,
  isMap,
  isNode,
  isScalar,
  isSeq,
  LineCounter,
  type Node,
  parseDocument,
  type Scalar,
  visit,
  type YAMLError,
  type YAMLMap,
} from "yaml";
import { ExplainedError } from "../errors.ts";
import { nearest } from "../nearest.ts";
import { alternativesOf, isSchema, type JsonSchema } from "./file-schema.ts";

const MAX_DEPTH = 20;
/** Counts an alias's values each time that it is used. */
const MAX_VALUES = 500_000;

export type KeyPath = readonly PropertyKey[];

export interface YamlData {
  data: unknown;
  /** An error that names the file, and the line of the value or of the nearest thing around it. */
  errorAt(path: KeyPath, problem: string): ExplainedError;
}

/** `overrides[2].match` */
export function describePath(path: KeyPath): string {
  const parts = path.map((key) => (typeof key === "number" ? `[${key}]` : `.${String(key)}`));
  return parts.join("").replace(/^\./, "") || "the file";
}

/** Turns YAML into data. The schema says which keys exist, and which values are text or paths. */
export function readYaml(file: string, text: string, schema: JsonSchema): YamlData {
  const lineCounter = new LineCounter();
  // The library's own check for duplicate keys is quadratic, and its pretty errors quote lines that may hold a secret.
  const document = parseDocument(text, { lineCounter, uniqueKeys: false, prettyErrors: false });
  const errorAtOffset = (offset: number, problem: string): ExplainedError =>
    new ExplainedError(`${file}, line ${lineCounter.linePos(offset).line}: ${problem}`);
  const fault = document.errors[0] ?? document.warnings[0];
  if (fault) throw errorAtOffset(fault.pos[0], describeSyntaxError(fault));

  const anchors = new Map<string, Node>();
  const targets = new Map<Alias, Node | undefined>();
  visit(document, {
    Node(_, node, ancestors): void {
      // Each level of a mapping is two ancestors: the mapping and the pair.
      if (ancestors.length > 2 * MAX_DEPTH) throw errorAtOffset(offsetOf(node), TOO_DEEP);
      if (isAlias(node)) targets.set(node, anchors.get(node.source));
      else if (node.anchor) anchors.set(node.anchor, node);
    },
  });

  const offsets = new Map<string, number>();
  let values = 0;

  function follow(node: unknown, depth: number): unknown {
    if (depth > MAX_DEPTH) throw errorAtOffset(offsetOf(node), TOO_DEEP);
    if (++values > MAX_VALUES) throw errorAtOffset(offsetOf(node), `aliases make this over ${MAX_VALUES} values.`);
    if (!isAlias(node)) return node;
    const target = targets.get(node);
    if (!target) throw errorAtOffset(offsetOf(node), "a value that starts with * needs quotes, or an anchor above it.");
    return target;
  }

  /** A mapping's own keys, and those that `<<` brings in. */
  function entriesOf(map: YAMLMap, depth: number): Map<string, { offset: number; value: unknown }> {
    const entries = new Map<string, { offset: number; value: unknown }>();
    for (const { key, value } of map.items) {
      const name = follow(key, depth);
      const offset = offsetOf(key);
      if (!isScalar(name))
        throw errorAtOffset(offset, "a key must be plain text. A value that starts with { needs quotes.");
      const first = entries.get(textOf(name));
      if (first) {
        throw errorAtOffset(
          offset,
          `${textOf(name)} is already set on line ${lineCounter.linePos(first.offset).line}.`,
        );
      }
      entries.set(textOf(name), { offset, value });
    }
    const merge = entries.get("<<");
    if (!merge) return entries;
    entries.delete("<<");
    for (const item of isSeq(merge.value) ? merge.value.items : [merge.value]) {
      const source = follow(item, depth + 1);
      if (!isMap(source)) throw errorAtOffset(merge.offset, "<< must be followed by an alias of a mapping.");
      for (const [name, entry] of entriesOf(source, depth + 1)) if (!entries.has(name)) entries.set(name, entry);
    }
    return entries;
  }

  function convert(given: unknown, path: KeyPath, schemas: JsonSchema[]): unknown {
    const node = follow(given, path.length);
    const forms = schemas.flatMap(alternativesOf);
    const child = (key: string | number, value: unknown, offset: number, inner: unknown[]): unknown => {
      offsets.set(describePath([...path, key]), offset);
      return convert(value, [...path, key], inner.filter(isSchema));
    };
    if (isSeq(node)) {
      const items = forms.map((form) => form.items);
      return node.items.map((item, index) => child(index, item, offsetOf(item), items));
    }
    if (!isMap(node)) return isScalar(node) ? scalarValue(node, forms, file) : null;

    const objects = forms.filter((form) => form.type === "object");
    const entries = [...entriesOf(node, path.length)].map(([key, { offset, value }]) => {
      const inner = objects.map(({ properties = {}, additionalProperties }) =>
        Object.hasOwn(properties, key) ? properties[key] : additionalProperties,
      );
      if (objects.length > 0 && inner.every((form) => form === false)) {
        throw errorAtOffset(offset, describeUnknownKey(key, path, objects));
      }
      return [key, child(key, value, offset, inner)];
    });
    return Object.fromEntries(entries);
  }

  return {
    data: convert(document.contents, [], [schema]),
    errorAt(path: KeyPath, problem: string): ExplainedError {
      const around = path.map((_, index) => offsets.get(describePath(path.slice(0, index + 1))));
      return errorAtOffset(around.findLast((offset) => offset !== undefined) ?? offsetOf(document.contents), problem);
    },
  };
}

const TOO_DEEP = `this is nested more than ${MAX_DEPTH} levels deep.`;

function offsetOf(node: unknown): number {
  return (isNode(node) && node.range?.[0]) || 0;
}

function textOf(scalar: Scalar): string {
  return scalar.source ?? String(scalar.value);
}

function scalarValue(scalar: Scalar, forms: JsonSchema[], file: string): unknown {
  if (scalar.value === null) return null;
  const text = textOf(scalar);
  if (text !== "" && forms.some((form) => form["x-path"])) {
    return resolve(dirname(file), text.replace(/^~(?=\/|$)/, homedir));
  }
  // Where text is wanted, 1.10 and 0123 stay as they were written.
  const types = forms.flatMap((form) => form.type ?? []);
  const wantsText = types.includes("string") && !types.some((type) => /number|integer|boolean/.test(type));
  return wantsText || forms.some((form) => form["x-option"]) ? text : scalar.value;
}

function describeUnknownKey(key: string, path: KeyPath, objects: JsonSchema[]): string {
  const known = [...new Set(objects.flatMap(({ properties = {} }) => Object.keys(properties)))];
  const place = path.length > 0 ? ` in ${describePath(path)}` : "";
  // Without its space, `apiToken:secret` can end up as a key.
  const name = key.replace(/([:=\s]).*/s, "$1…").slice(0, 60);
  const [guess] = nearest(name, known);
  if (guess) return `unknown key ${name}${place}. Did you mean ${guess}?`;
  return `unknown key ${name}${place}. ${known.length > 15 ? "docs/configuration.md lists the keys." : `The keys are ${known.join(", ")}.`}`;
}

/** Some of the library's messages quote the text at fault, which may be a secret. */
function describeSyntaxError({ code, message }: YAMLError): string {
  switch (code) {
    case "MULTIPLE_DOCS":
      return "a second document starts here, and the file may hold only one.";
    case "RESOURCE_EXHAUSTION":
      return TOO_DEEP;
    case "TAB_AS_INDENT":
      return "YAML is indented with spaces, not tabs.";
    case "BAD_INDENT":
    case "BLOCK_AS_IMPLICIT_KEY":
    case "DUPLICATE_KEY":
    case "MISSING_CHAR":
    case "MULTILINE_IMPLICIT_KEY":
      return `this is not valid YAML: ${message}.`;
    default:
      return "this is not valid YAML. A value with special characters needs single quotes around it.";
  }
}
