import type { PruneReport } from '../../model/state/prune.ts';
import { count } from '../../model/text.ts';
import { clean, paint } from '../output.ts';

export interface Outcome extends PruneReport {
  gone: string[];
  teardown?: string;
  out?: string;
  /** Each loads `out` into the backend. There are two when the state does not show its tool. */
  commands: string[];
}

export function shellCommand(words: string[]): string {
  const quoted = (word: string) =>
    /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`;
  return words.map(quoted).join(' ');
}

export function drawOutcome(outcome: Outcome): string[] {
  const { removed, undecided, destroyNext, warnings, out } = outcome;
  const entries = count(removed.length, 'entry', 'entries');
  const paragraphs = [
    grounds(outcome),
    section(
      `${out ? 'Removed' : 'Would remove'} ${entries} from the state:`,
      removed.flatMap(({ address, basis, reason }) => [
        `- ${address}`,
        `    ${basis === 'inferred' ? 'inferred, so check it: ' : ''}${reason}`,
      ]),
    ),
    removed.length === 0 ? ['Nothing in this state is proven gone.'] : [],
    section(
      'Kept, because the state does not settle it. If one is gone too, add its option:',
      undecided.flatMap(({ address, reason }) => [
        `? ${shellCommand(['--gone', address])}`,
        `    ${reason}`,
      ]),
    ),
    section('Still there, but depended on what is gone. Destroy next, in this order:', destroyNext),
    warnings.map((warning) => paint('yellow', `Warning: ${warning}`)),
    ending(outcome),
  ];
  return paragraphs.flatMap((lines) => (lines.length > 0 ? ['', ...lines] : [])).slice(1);
}

function section(title: string, lines: string[]): string[] {
  return lines.length > 0 ? [paint('bold', title), ...lines.map((line) => `  ${clean(line)}`)] : [];
}

function grounds({ gone, teardown }: Outcome): string[] {
  return [
    ...(teardown ? [`The proof is the receipt of teardown ${teardown}.`] : []),
    ...gone.map((address) => `Taking your word that ${address} is gone. Unwind has not checked.`),
  ].map(clean);
}

function ending({ out, commands, repaired }: Outcome): string[] {
  const links = `the links of ${count(repaired.length, 'entry', 'entries')}`;
  if (!out) return [`Nothing was written. Add --out FILE to write this and repair ${links}.`];
  return [
    `Wrote ${out}, with ${links} repaired. The backend is unchanged until you run:`,
    ...commands.flatMap((command, index) => [...(index > 0 ? ['or:'] : []), `  ${command}`]),
  ].map(clean);
}
