import { createInterface } from 'node:readline';
import { BadInput } from '../model/errors.ts';

export function hasTerminal(): boolean {
  return Boolean(process.stdin.isTTY && process.stderr.isTTY);
}

export function requireTerminal(): void {
  if (hasTerminal()) return;
  throw new BadInput('There is no terminal at which to confirm the plan. Give --yes to go ahead.');
}

export async function confirm(question: string, signal?: AbortSignal): Promise<boolean> {
  return /^y(es)?$/i.test((await ask(`${question} [y/N] `, signal)) ?? '');
}

/** One line from the user. Undefined at the end of input, or once `signal` aborts. */
export function ask(question: string, signal?: AbortSignal): Promise<string | undefined> {
  if (signal?.aborted || process.stdin.readableEnded) return Promise.resolve(undefined);
  process.stderr.write(question);
  // The terminal keeps its own line editing, so Ctrl-C is still a signal.
  const lines = createInterface({ input: process.stdin, terminal: false, signal });
  return new Promise((resolve) => {
    const unanswered = () => {
      process.stderr.write('\n');
      resolve(undefined);
    };
    lines.once('close', unanswered).once('line', (line) => {
      lines.off('close', unanswered).close();
      resolve(line.trim());
    });
  });
}
