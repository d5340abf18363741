// A mebibyte of YAML can take a gigabyte and minutes to parse, so it is measured first.
import {
  CST,
  isAlias,
  isCollection,
  isNode,
  isPair,
  isScalar,
  Lexer,
  Parser,
  type Document,
} from 'yaml';
import { BadInput } from '../errors.ts';

export interface YamlLimits {
  /** Keys, values, punctuation, comments and line ends. */
  tokens: number;
  levels: number;
  aliases: number;
}

export interface YamlMeasure {
  tokens: number;
  /** The first limit that the text passes, and where. Measuring stops there. */
  excess?: { limit: keyof YamlLimits; offset: number };
}

/** For a config or a spec. */
export const FILE_LIMITS: YamlLimits = { tokens: 50_000, levels: 32, aliases: 1000 };
export const MOST_FILE_BYTES = 1024 * 1024;
export const TOO_LARGE = 'is larger than the limit of 1 MiB';

const EXCESSES = {
  tokens: `is past the limit of ${FILE_LIMITS.tokens} YAML tokens, such as keys, values and commas`,
  levels: `is nested too deeply; the limit is ${FILE_LIMITS.levels} levels`,
  aliases: `is past the limit of ${FILE_LIMITS.aliases} aliases`,
};

export function requireWithinLimits(text: string, limits = FILE_LIMITS): void {
  const { excess } = measureYaml(text, limits);
  if (!excess) return;
  const line = text.slice(0, excess.offset).split('\n').length;
  throw new BadInput(`line ${line}: ${EXCESSES[excess.limit]}`);
}

const FREE = new Set<string | null>(['space', 'scalar', 'doc-mode']);

export function measureYaml(text: string, limits: YamlLimits): YamlMeasure {
  const parser = new Parser();
  const used = { tokens: 0, levels: 0, aliases: 0 };
  for (const lexeme of new Lexer().lex(text)) {
    const type = CST.tokenType(lexeme);
    used.tokens += Number(!FREE.has(type));
    // Each bad escape becomes an Error, with a stack.
    if (type === 'double-quoted-scalar') used.tokens += doubtfulEscapes(lexeme);
    used.aliases += Number(type === 'alias');
    Array.from(parser.next(lexeme));
    // Its stack also holds the document, and the scalar that is being read.
    used.levels = parser.stack.length - 2;
    const limit = (['tokens', 'levels', 'aliases'] as const).find((of) => used[of] > limits[of]);
    if (limit) return { tokens: used.tokens, excess: { limit, offset: parser.offset } };
  }
  return { tokens: used.tokens };
}

function doubtfulEscapes(quoted: string): number {
  return quoted.replace(/\\(?:["\\/nrt\n ]|u[\da-fA-F]{4})/g, '').split('\\').length - 1;
}

const CHARACTERS_PER_VALUE = 100;

/**
 * How many values the document has once every alias is replaced, where long text counts as several.
 * Infinity if an alias contains itself. The library's own count can take minutes, so turn that off.
 */
export function expandedSize(document: Document): number {
  const anchored = new Map<string, { size: number }>();
  const sizeOf = (node: unknown): number => {
    if (isPair(node)) return sizeOf(node.key) + sizeOf(node.value);
    if (isAlias(node)) return anchored.get(node.source)?.size ?? 1;
    const own = { size: Infinity };
    if (isNode(node) && node.anchor) anchored.set(node.anchor, own);
    const text = isScalar(node) ? (node.source?.length ?? 0) / CHARACTERS_PER_VALUE : 0;
    const items: unknown[] = isCollection(node) ? node.items : [];
    return (own.size = items.reduce((sum: number, item) => sum + sizeOf(item), 1 + text));
  };
  return sizeOf(document.contents);
}
