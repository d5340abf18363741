import { refuse, type ResourceDecision } from '../../../../model/cloud/decision.ts';
import type { CloudFinding } from '../../../../model/cloud/findings.ts';
import { isWithin, type Lock } from './arm.ts';

function lockScope({ id }: Lock): string {
  return id.replace(/\/providers\/Microsoft\.Authorization\/locks\/[^/]+$/i, '');
}

/** A lock is inherited by everything under it, and also stops the deletion of what contains it. */
export function locksOnDeleting(id: string, locks: Lock[]): Lock[] {
  return locks.filter((lock) => isWithin(id, lockScope(lock)) || isWithin(lockScope(lock), id));
}

export function refusalForLock([lock]: Lock[]): ResourceDecision | undefined {
  if (!lock) return undefined;
  const what = `The ${lock.properties.level} lock "${lock.name}" on ${lockScope(lock)}`;
  return refuse(`${what} is in the way. Unwind never lifts a lock.`);
}

/** Taking a part off a load balancer is an update, which only ReadOnly stops. */
export function underLocks(finding: CloudFinding, locks: Lock[]): CloudFinding {
  const edited = finding.memo?.balancer;
  const id = edited ?? finding.resource.cloudId;
  // An operation under way reports a lock itself, if one stops it.
  if (finding.decision !== 'delete' || !id || finding.memo?.operation) return finding;
  const decided = refusalForLock(
    locksOnDeleting(id, locks).filter((lock) => !edited || lock.properties.level === 'ReadOnly'),
  );
  return decided ? { ...finding, ...decided, needs: undefined } : finding;
}
