import {
  type Alias,
  Composer,
  type CST,
  type Document,
  isAlias,
  isNode,
  isScalar,
  Lexer,
  LineCounter,
  type Node,
  Parser,
  visit,
  type YAMLError,
} from "yaml";
import { ExplainedError } from "../lib/errors.ts";

export const MAX_DEPTH = 20;
export const TOO_DEEP = `this is nested more than ${MAX_DEPTH} levels deep.`;

interface ParsedYaml {
  root: Node | null;
  /** What each alias stands for. */
  targets: Map<Alias, Node | undefined>;
  lineOf(offset: number): number;
  errorAtOffset(offset: number, problem: string): ExplainedError;
}

/** Parses one document, leaving duplicate keys to the caller: the library's check for them is quadratic. */
export function parseYaml(file: string, text: string): ParsedYaml {
  const lines = new LineCounter();
  lines.addNewLine(0);
  const lineOf = (offset: number): number => lines.linePos(offset).line;
  const errorAtOffset = (offset: number, problem: string): ExplainedError =>
    new ExplainedError(`${file}, line ${lineOf(offset)}: ${problem}`);

  function* tokens(): Generator<CST.Token> {
    const parser = new Parser(lines.addNewLine);
    for (const lexeme of new Lexer().lex(text)) {
      yield* parser.next(lexeme);
      // The stack also holds the document and the innermost value.
      if (parser.stack.length > MAX_DEPTH + 2) throw errorAtOffset(parser.offset, TOO_DEEP);
    }
    yield* parser.end();
  }
  const documents: Document.Parsed[] = [];
  for (const document of new Composer({ uniqueKeys: false }).compose(tokens(), true, text.length)) {
    const fault = document.errors[0] ?? document.warnings[0];
    if (fault) throw errorAtOffset(fault.pos[0], describeSyntaxError(fault));
    if (document.contents && !isEmpty(document.contents)) documents.push(document);
    if (documents.length > 1) {
      throw errorAtOffset(document.range[0], "a second document starts here, and the file may hold only one.");
    }
  }
  const root = documents[0]?.contents ?? null;

  const anchors = new Map<string, Node>();
  const targets: ParsedYaml["targets"] = new Map();
  visit(root, {
    Node(_, node): void {
      if (isAlias(node)) targets.set(node, anchors.get(node.source));
      if (!node.anchor) return;
      // A token that starts with & would otherwise be read as no token.
      if (isEmpty(node)) throw errorAtOffset(offsetOf(node), "a value that starts with & needs quotes.");
      anchors.set(node.anchor, node);
    },
  });
  return { root, targets, lineOf, errorAtOffset };
}

export function offsetOf(node: unknown): number {
  return (isNode(node) && node.range?.[0]) || 0;
}

function isEmpty(node: Node): boolean {
  return isScalar(node) && node.value === null;
}

/** Some of the library's messages quote the text at fault, which may be a secret. */
function describeSyntaxError({ code, message }: YAMLError): string {
  switch (code) {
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
