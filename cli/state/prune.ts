import { BadInput } from '../../model/errors.ts';
import { prune } from '../../model/state/prune.ts';
import { show, type OutputOptions } from '../output.ts';
import { loadState } from './input.ts';
import { drawOutcome, shellCommand, type Outcome } from './report.ts';
import { checkDestination, writeResult } from './result-file.ts';

export interface PruneFlags extends OutputOptions {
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

async function loadProof({ teardown, receipt }: PruneFlags) {
  if (teardown) return (await import('./receipt.ts')).fetchReceipt(teardown);
  return receipt ? (await import('./receipt.ts')).readReceipt(receipt) : undefined;
}
