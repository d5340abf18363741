import type { History } from '../planning/environment.ts';
import type { Ledger } from './ledger.ts';

export function historyOf(ledger: Ledger): History {
  return {
    toDelete: ledger.seen,
    related: [...ledger.seen.values(), ...ledger.spared.values()].filter(
      ({ system, uid }) => system === 'kubernetes' && !ledger.gone.has(uid),
    ),
    hasDeleted: ledger.applied('delete').length > 0,
  };
}
