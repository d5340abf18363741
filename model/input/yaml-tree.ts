import { isScalar, LineCounter, parseAllDocuments, visit, type ErrorCode } from 'yaml';
import { BadInput } from '../errors.ts';
import { expandedSize, FILE_LIMITS, requireWithinLimits } from './yaml-limits.ts';

/** A scalar as it was written. Only the schema knows whether `007` is text or a number. */
export class Written {
  readonly text: string;
  readonly quoted: boolean;

  constructor(text: string, quoted: boolean) {
    this.text = text;
    this.quoted = quoted;
  }
}

/** YAML's own limit for a key that has no `?` before it. */
const LONGEST_KEY = 1024;

// The parser's own messages can quote the file, and so a token.
const QUOTE_IT = 'put the value in quotes';
const SYNTAX_ERRORS: Partial<Record<ErrorCode, string>> = {
  BAD_DQ_ESCAPE: 'has a backslash inside double quotes; use single quotes',
  BAD_INDENT: 'is indented wrongly, or a bracket before it is not closed',
  BAD_SCALAR_START: `has a value that starts with a reserved character; ${QUOTE_IT}`,
  BLOCK_AS_IMPLICIT_KEY: `is indented wrongly, or has ": " in a value; if so, ${QUOTE_IT}`,
  MISSING_CHAR: 'lacks a closing quote, a comma, a colon or a space',
  TAB_AS_INDENT: 'is indented with a tab; use spaces',
  TAG_RESOLVE_FAILED: `has a YAML tag, which is not supported; ${QUOTE_IT}`,
};

const HINTS: [line: RegExp, hint: string][] = [
  [/[{[](.*[\s,])?\$\{/, 'Inside { } or [ ], write "${NAME}" in quotes'],
  [/^```/, 'Remove the Markdown fence'],
  [/[^\S \t]/, 'Replace its non-breaking space with a plain one'],
];

export const syntaxProblem = (code: ErrorCode) => SYNTAX_ERRORS[code] ?? 'is not valid YAML';

/** Names the line and its likely fix, without quoting it. */
export function problemAt(text: string, line: number, message: string): BadInput {
  const source = text.split('\n')[line - 1]?.slice(0, LONGEST_KEY) ?? '';
  const [, hint] = HINTS.find(([pattern]) => pattern.test(source)) ?? [];
  return new BadInput(`line ${line}: ${message}${hint ? `. ${hint}` : ''}`);
}

/** The file's one document, as maps, lists and `Written` scalars. Undefined when there is none. */
export function parseTree(text: string): unknown {
  requireWithinLimits(text);
  const lineCounter = new LineCounter();
  const options = { schema: 'failsafe', merge: true, uniqueKeys: false, prettyErrors: false };
  const documents = parseAllDocuments(text, { ...options, lineCounter });
  const fail = (offset: number | undefined, message: string): never => {
    throw problemAt(text, lineCounter.linePos(offset ?? 0).line, message);
  };

  for (const { errors, warnings } of documents) {
    const [error] = [...errors, ...warnings];
    if (error) fail(error.pos[0], syntaxProblem(error.code));
  }
  const [document, second] = documents.filter(
    ({ contents }) => contents && !(isScalar(contents) && contents.value === ''),
  );
  if (second) fail(second.range[0], 'starts a second document, and only one is allowed');
  if (!document) return undefined;

  const anchors = new Set<string | undefined>();
  visit(document, {
    Alias(_, { source, range }) {
      if (!anchors.has(source)) fail(range?.[0], `has an unknown alias; ${QUOTE_IT}`);
    },
    Seq: (_, list) => void anchors.add(list.anchor),
    Map(_, map) {
      anchors.add(map.anchor);
      const seen = new Set<unknown>();
      for (const { key, value } of map.items) {
        if (!isScalar(key)) return fail(map.range?.[0], 'has a field name that is not plain text');
        if (String(key.value).length > LONGEST_KEY)
          fail(key.range?.[0], `has a field name of over ${LONGEST_KEY} characters`);
        if (value === null) fail(key.range?.[0], 'has a field with no ": " and value');
        if (seen.has(key.value)) fail(key.range?.[0], `${key.source} is given twice`);
        seen.add(key.value);
      }
      return undefined;
    },
    Scalar(role, scalar) {
      anchors.add(scalar.anchor);
      if (role !== 'key') scalar.value = new Written(scalar.source ?? '', scalar.type !== 'PLAIN');
    },
  });
  if (expandedSize(document) > FILE_LIMITS.tokens)
    throw new BadInput(`has aliases that expand past the limit of ${FILE_LIMITS.tokens} values`);
  try {
    return document.toJS({ maxAliasCount: -1 });
  } catch {
    throw new BadInput('merges something that is not a map');
  }
}
