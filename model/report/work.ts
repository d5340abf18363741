import type { Approval } from '../approval.ts';
import type { Ledger } from '../execution/ledger.ts';
import { removedByUnwind } from '../execution/receipt.ts';
import type { Receipt } from '../receipt.ts';
import type { Resource } from '../resource.ts';
import type { Work } from './summary.ts';

export const isInCloud = ({ system }: Resource) => system !== 'kubernetes';

/** `ledger` is needed only if something in the cloud was deleted. */
export function workInReceipt(receipt: Receipt, ledger: Ledger): Work {
  const { deleted, forced, leaks, leftBehind } = receipt;
  const cleanedUp = cleanedUpOf(deleted, ledger);
  return { deleted, cleanedUp, forced, leaks, leftBehind: leftBehind.length };
}

/** For a teardown that was terminated before it wrote a receipt, or whose receipt is damaged. */
export function workInJournal(ledger: Ledger, approvals: Approval[]): Work {
  const seen = [...ledger.seen.values()];
  const deleted = seen.filter(({ uid }) => ledger.gone.has(uid));
  const acts = ledger.applied().map(({ act }) => act);
  const used = new Set([...acts, ...ledger.hooks.values()].map(({ approvalId }) => approvalId));
  return {
    deleted,
    cleanedUp: cleanedUpOf(deleted, ledger),
    forced: acts
      .filter(({ type, finalizer }) => type === 'force' || finalizer)
      .map(({ target, finalizer, approvalId }) => ({
        ...target,
        finalizer,
        approvedBy: approvals.find(({ id }) => id === approvalId)?.decidedBy,
      })),
    leaks: [...new Set(approvals.filter(({ id }) => used.has(id)).flatMap(({ leaks }) => leaks))],
    leftBehind: seen.length - deleted.length,
  };
}

/**
 * Unwind deletes a cloud resource itself only when its controller has not. The exception is what has
 * a phase: a managed cluster, and what can only go with it.
 */
function cleanedUpOf(deleted: Resource[], ledger: Ledger): Resource[] {
  const ours = removedByUnwind(ledger);
  return deleted.filter(({ uid }) => {
    const finding = ledger.findings.get(uid);
    return finding && !finding.phase && ours.has(uid);
  });
}
