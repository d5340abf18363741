import type { History } from '../planning/environment.ts';
import type { Approvals } from './approvals.ts';
import type { Ledger } from './ledger.ts';

export function historyOf(ledger: Ledger, approvals?: Approvals): History {
  const shared = approvals?.all.filter(
    ({ status }) => status.kind === 'delete-shared' && status.state === 'approved',
  );
  return {
    toDelete: ledger.seen,
    related: [...ledger.seen.values(), ...ledger.spared.values()].filter(
      ({ system, uid }) => system === 'kubernetes' && !ledger.gone.has(uid),
    ),
    approved: new Set(shared?.flatMap(({ question }) => question.targets.map(({ uid }) => uid))),
    hasDeleted: ledger.applied('delete').length > 0,
    hooks: ledger.hooks,
  };
}
