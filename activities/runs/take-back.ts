import { messageOf } from '../../model/errors.ts';
import type { Act } from '../../model/execution/ledger.ts';
import { KubeError, type KubeApi } from '../kubernetes/api.ts';
import { discover } from '../kubernetes/discovery.ts';
import { undoAct } from '../kubernetes/undo.ts';
import type { Journal } from './journal.ts';

export interface TakenBack {
  act: Act;
  outcome: 'undone' | 'gone' | 'rejected';
  message?: string;
}

/** Undoes edits, last first and each only once. A refusal is reported; a passing fault is thrown. */
export async function takeBack(api: KubeApi, journal: Journal, acts: Act[]): Promise<TakenBack[]> {
  const { kinds } = await discover(api);
  const results: TakenBack[] = [];
  for (const act of acts.toReversed()) {
    if (journal.ledger.undone.has(act.id)) {
      results.push({ act, outcome: 'undone' });
      continue;
    }
    try {
      results.push({ act, outcome: await undoAct(api, kinds, act) });
    } catch (error) {
      if (!(error instanceof KubeError) || ![400, 403, 422].includes(error.status)) throw error;
      results.push({ act, outcome: 'rejected', message: messageOf(error) });
    }
  }
  await journal.append({
    undone: results.filter(({ outcome }) => outcome === 'undone').map(({ act }) => act.id),
  });
  return results;
}
