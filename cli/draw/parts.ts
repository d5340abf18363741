// What the drawings share. Each returns lines, with all text from outside cleaned.
import { stripVTControlCharacters } from 'node:util';
import type { NotFound, Refusal } from '../../model/plan.ts';
import type { Explained, Named } from '../../model/resource.ts';
import { countKind, didYouMean } from '../../model/text.ts';
import { clean, paint, type Style } from '../output.ts';
import { describe } from '../../model/describe.ts';

const MOST_ITEMS = 10;

export function indent(lines: readonly string[], spaces = 2): string[] {
  return lines.map((line) => line && ' '.repeat(spaces) + line);
}

/** Prose, wrapped on a terminal. In a log it stays one line, which grep can find. */
export function prose(text: string, style?: Style, margin = 8): string[] {
  const width = process.stdout.isTTY ? Math.min(process.stdout.columns || 80, 110) : Infinity;
  const lines: string[] = [];
  for (const word of clean(text).split(' ')) {
    const last = lines.at(-1);
    if (last === undefined || last.length + word.length >= width - margin) lines.push(word);
    else lines[lines.length - 1] = `${last} ${word}`;
  }
  return style ? lines.map((line) => paint(style, line)) : lines;
}

export function bullets(texts: readonly string[]): string[] {
  return texts.flatMap((text) => bullet(text));
}

export function bullet(text: string, margin?: number): string[] {
  return prose(text, undefined, margin).map((line, index) => `${index === 0 ? '-' : ' '} ${line}`);
}

/** A titled block after a blank line, or nothing when it has no lines. */
export function section(title: string, lines: readonly string[], style: Style = 'bold'): string[] {
  return lines.length === 0 ? [] : ['', paint(style, title), ...indent(lines)];
}

/** The first few items, and lines that count the rest by kind. */
export function cutShort<T>(items: readonly T[], namedOf: (item: T) => Named, most = MOST_ITEMS) {
  if (items.length <= most + 1) return { shown: items, rest: [] };
  const others = items.slice(most).map(namedOf);
  const summary = `… and ${others.length} more (${byKind(tally(others))}); -o json lists them all`;
  return { shown: items.slice(0, most), rest: prose(summary, 'dim') };
}

export function firstFew<T>(
  items: readonly T[],
  namedOf: (item: T) => Named,
  draw: (item: T) => string[],
  most?: number,
): string[] {
  const { shown, rest } = cutShort(items, namedOf, most);
  return [...shown.flatMap(draw), ...rest];
}

export function tally(items: readonly Named[]): Record<string, number> {
  const groups = Map.groupBy(items, ({ kind }) => kind);
  return Object.fromEntries([...groups].map(([kind, group]) => [kind, group.length]));
}

/** `40 ConfigMaps, 1 Secret`, the most numerous first. */
export function byKind(counts: Record<string, number>, most = 8): string {
  const kinds = Object.entries(counts).sort(([, a], [, b]) => b - a);
  const others = kinds.slice(most).reduce((sum, [, n]) => sum + n, 0);
  const parts = kinds.slice(0, most).map(([kind, n]) => countKind(n, kind));
  return [...parts, ...(others > 0 ? [`${others} of other kinds`] : [])].join(', ');
}

/** Items with the same reason come together, above it. */
export function withReasons(items: readonly Explained[], most?: number): string[] {
  const { shown, rest } = cutShort(items, (item) => item, most);
  const lines = [...Map.groupBy(shown, ({ reason }) => reason)].flatMap(([reason, group]) => [
    ...group.map((item) => clean(describe(item))),
    ...indent(prose(group.length > 1 ? `Each: ${reason}` : reason, 'dim')),
  ]);
  return [...lines, ...rest];
}

export function drawSuggestions(notFound: NotFound | undefined): string[] {
  const hint = didYouMean(notFound?.similar ?? []);
  return hint ? prose(hint, 'yellow') : [];
}

export function refusalSection(refusals: readonly Refusal[]): string[] {
  const lines = firstFew(
    refusals,
    ({ target }) => target ?? { kind: 'other', name: '' },
    ({ reason, target }) =>
      bullet(target && !reason.includes(target.name) ? `${describe(target)}: ${reason}` : reason),
  );
  return section('Refused', lines, ['bold', 'red']);
}

const STATE_STYLES: Record<string, Style> = {
  running: 'cyan',
  'awaiting-approval': 'yellow',
  held: 'yellow',
  cancelled: 'yellow',
  completed: 'green',
};

export function paintState(state: string, notFound?: NotFound): string {
  if (notFound && state === 'completed') return paint('yellow', 'completed, but nothing was found');
  return paint(STATE_STYLES[state] ?? 'red', state);
}

/** Aligns cells that are already cleaned or painted. */
export function table(rows: readonly string[][]): string[] {
  const length = (cell = '') => stripVTControlCharacters(cell).length;
  const widths = rows[0]?.map((_, i) => rows.reduce((n, row) => Math.max(n, length(row[i])), 0));
  const pad = (cell: string, i: number) => cell + ' '.repeat((widths?.[i] ?? 0) - length(cell));
  return rows.map((row) => row.map(pad).join('  ').trimEnd());
}

/** One argument of a command that the user may paste into a shell. */
export function shellWord(word: string): string {
  return /^[\w@%+=:,./-]+$/.test(word) ? word : `'${clean(word).replaceAll("'", `'\\''`)}'`;
}
