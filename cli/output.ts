// Results go to stdout. Everything else goes to stderr, so that `-o json` can be piped.
import { styleText } from 'node:util';
import { Option } from 'commander';

export interface OutputOptions {
  output: string;
}

/** `-o text|json`, and any further formats that the command has. */
export function outputOption(...more: string[]): Option {
  return new Option('-o, --output <format>', 'output format')
    .choices(['text', 'json', ...more])
    .default('text');
}

const UNPRINTABLE = /[\p{Cc}\p{Bidi_Control}\u2028\u2029]/gu;

/** One line that cannot move the cursor, recolour the screen or pose as another line. */
export function clean(text: string): string {
  return text.replace(/[\t\r\n]+/g, ' ').replace(UNPRINTABLE, '');
}

export type Style = Parameters<typeof styleText>[0];

/** Cleans the text, and styles it where stdout is a terminal that wants colour. */
export function paint(style: Style, text: string): string {
  return styleText(style, clean(text));
}

/** Writes lines to stdout as they are: pass text from outside through `clean` or `paint` first. */
export function print(lines: readonly string[]): void {
  if (lines.length > 0) process.stdout.write(`${lines.join('\n')}\n`);
}

/** As `print`, to stderr. */
export function note(lines: readonly string[]): void {
  if (lines.length > 0) process.stderr.write(`${lines.join('\n')}\n`);
}

export function printJson(value: unknown): void {
  // JSON leaves C1 and direction controls as they are, and a terminal would obey them.
  const escape = (char: string) =>
    char === '\n' ? char : `\\u${char.charCodeAt(0).toString(16).padStart(4, '0')}`;
  print([JSON.stringify(value, null, 2).replace(UNPRINTABLE, escape)]);
}

/** Prints a result as JSON, or as the lines that `draw` makes of it. */
export function show<T>({ output }: OutputOptions, value: T, draw: (value: T) => string[]): void {
  if (output === 'json') printJson(value);
  else print(draw(value));
}

/** Where a command tells its story: stdout, unless that is kept for JSON. */
export function narrator({ output }: OutputOptions): typeof print {
  return output === 'json' ? note : print;
}

/** On a terminal, says what takes the time until the returned function is called. */
export function announceWait(text: string): () => void {
  const { stderr } = process;
  if (!stderr.isTTY || process.env.TERM === 'dumb') return () => {};
  stderr.write(`${paint('dim', text)}\r`);
  return () => void stderr.clearLine(0);
}
