import { BadInput } from '../../model/errors.ts';
import { prune } from '../../model/state/prune.ts';
import { show } from '../output.ts';
import type { SessionOptions } from '../session.ts';
import { loadState } from './input.ts';
import { drawOutcome, shellCommand, type Outcome } from './report.ts';
import { checkDestination, writeResult } from './result-file.ts';

export interface PruneFlags extends SessionOptions {
  gone?: string[];
  teardown?: string;
  receipt?: string;
  out?: string;
  allowProtected?: boolean;
}

export async function pruneFile(file: string, flags: PruneFlags): Promise<void> {
  const { gone = [], teardown, receipt, out, allowProtected } = flags;
  if (gone.length === 0 && !teardown && !receipt) {
    throw new BadInput('Say what is gone, with --gone ADDRESS, --teardown ID or --receipt FILE.');
  }
  if (file === '-' && receipt === '-') throw new BadInput('Only one file can come from stdin.');
  if (out !== undefined) checkDestination(out, receipt ? [file, receipt] : [file]);

  const state = await loadState(file);
  const proof = await loadProof(flags);
  if (teardown && !proof) return;
  const { text, report } = prune(state, { gone, proof, allowProtected });
  if (out) writeResult(out, text);

  const commands = out ? state.loadCommands(out.startsWith('-') ? `./${out}` : out) : [];
  const outcome: Outcome = {
    ...report,
    gone,
    teardown: proof?.id,
    out,
    commands: commands.map(shellCommand),
  };
  show(flags, outcome, drawOutcome);
}

async function loadProof(flags: PruneFlags) {
  const { teardown, receipt } = flags;
  if (teardown) return (await import('./receipt.ts')).fetchReceipt(teardown, flags);
  return receipt ? (await import('./receipt.ts')).readReceipt(receipt) : undefined;
}
