import { BadInput } from '../errors.ts';

export type JsonObject = Record<string, unknown>;

export function isObject(value: unknown): value is JsonObject {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** JSON in which a number that JavaScript would round or respell is held as text with a prefix. */
export interface ExactJson {
  value: unknown;
  /** The digits of a number in `value`, as the file spells them. */
  digitsOf(number: unknown): string | undefined;
  /** A number to put into `value`. */
  numberFrom(digits: string): unknown;
  print(value: unknown): string;
}

export function parseExact(text: string): ExactJson {
  if (!text.trim()) throw new BadInput('it is empty');
  // A rare first character makes the search for it quick.
  let prefix = '~number:';
  while (text.includes(prefix)) prefix += ':';
  const { quoted, unfinished } = quoteNumbers(text, prefix);
  return {
    value: parseQuietly(quoted, unfinished),
    digitsOf(number) {
      if (typeof number === 'number') return String(number);
      const isQuoted = typeof number === 'string' && number.startsWith(prefix);
      return isQuoted ? number.slice(prefix.length) : undefined;
    },
    numberFrom: (digits) => prefix + digits,
    print: (value) =>
      `${JSON.stringify(value, null, 2).replace(new RegExp(`"${prefix}([-+.\\deE]+)"`, 'g'), '$1')}\n`,
  };
}

/** The parser's own message quotes the input, so only the position is taken from it. */
function parseQuietly(text: string, unfinished: boolean): unknown {
  try {
    return JSON.parse(text);
  } catch (error) {
    if (!/^\s*[{[]/.test(text)) throw new BadInput('it is not JSON: it does not start with "{"');
    const message = error instanceof Error ? error.message : '';
    const [, position, line] = /at position (\d+) \(line (\d+) column \d+\)$/.exec(message) ?? [];
    const atEnd = Number(position) >= text.trimEnd().length || message.startsWith('Unexpected end');
    if (unfinished && atEnd) throw new BadInput('it is truncated: the JSON stops before its end');
    throw new BadInput(`it is not valid JSON${line ? ` (line ${line})` : ''}`);
  }
}

const NUMBER = /-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][-+]?\d+)?/y;

/** One scan of our own, since `JSON.parse` with a reviver takes several times as long. */
function quoteNumbers(text: string, prefix: string): { quoted: string; unfinished: boolean } {
  const pieces: string[] = [];
  let copied = 0;
  let depth = 0;
  for (let at = 0; at < text.length; at++) {
    const char = text.charAt(at);
    if (char === ' ') continue;
    if (char === '"') at = closingQuote(text, at);
    else if (char === '{' || char === '[') depth++;
    else if (char === '}' || char === ']') depth--;
    else if (char === '-' || (char >= '0' && char <= '9')) {
      NUMBER.lastIndex = at;
      const digits = NUMBER.exec(text)?.[0];
      if (!digits) continue;
      if (String(Number(digits)) !== digits) {
        pieces.push(text.slice(copied, at), `"${prefix}${digits}"`);
        copied = at + digits.length;
      }
      at += digits.length - 1;
    }
  }
  return { quoted: pieces.join('') + text.slice(copied), unfinished: depth > 0 };
}

function closingQuote(text: string, opening: number): number {
  for (let at = text.indexOf('"', opening + 1); at >= 0; at = text.indexOf('"', at + 1)) {
    let backslashes = 0;
    while (text[at - 1 - backslashes] === '\\') backslashes++;
    if (backslashes % 2 === 0) return at;
  }
  return text.length;
}
