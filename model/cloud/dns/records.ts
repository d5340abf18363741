// The decision on one record.
import { describe } from '../../resource.ts';
import type { CloudFinding, CloudScope, DnsRecord } from '../findings.ts';
import type { CloudListing } from '../near-matches.ts';
import { answersAt, goes, keptForUser, recall, stays, stillKeptForUser } from '../scope.ts';
import { unproven } from '../unproven.ts';
import { sharedOwnerDoubt, ownerOf } from './owners.ts';
import { asksFor, evidenceOfOtherCluster, isAddressRecord, targetsMemo } from './publishers.ts';
import type { Entry } from './registry.ts';

export interface DnsContext {
  ownerId: string;
  scope: CloudScope;
  /** The findings that answer at an address, including those that went earlier in this teardown. */
  balancers: CloudFinding[];
  /** The uids of steps that lift a protection. A name must outlast a denial of those. */
  lifts: Set<string>;
  /** All that the cluster's cloud account holds, whoever's it is. */
  listing?: CloudListing;
}

export interface Ruling {
  finding: CloudFinding;
  /** The balancers that the record points at, and that are to be deleted. */
  targets: CloudFinding[];
  /** What a record that stays means for them: they stay too, or a person is asked. */
  holds?: 'keep' | 'ask';
}

const AMBIGUOUS = unproven(
  'ambiguous-ownership-name',
  'The ownership records of these DNS records name this environment, but may be meant for other names, or name other objects too.',
);

function targetsOf(record: DnsRecord, { balancers }: DnsContext): CloudFinding[] {
  if (!isAddressRecord(record)) return [];
  return balancers.filter(({ addresses }) => answersAt(addresses, record.values));
}

export function ruleOnRecord(entry: Entry, at: DnsContext): Ruling | undefined {
  const { record, ownerships } = entry;
  const { scope } = at;
  const pointsAt = targetsOf(record, at);
  const targets = pointsAt.filter(({ decision }) => decision === 'delete');
  const asking = scope.exposures.filter((exposure) => asksFor(exposure, record));
  const [leaving, rival] = [asking.filter(goes), asking.find(stays)];
  const owner = ownerships[0] && ownerOf(ownerships[0].labels, at.ownerId, scope);
  const earlier = recall(scope, record.resource.uid);
  const provenEarlier = earlier?.decision === 'delete' && !earlier.needs;
  const tied = leaving.length > 0 || targets.length > 0 || provenEarlier;
  const rule = (decided: Partial<CloudFinding> & { reason: string }, holds?: Ruling['holds']) => ({
    finding: {
      resource: record.resource,
      decision: 'keep' as const,
      owners: [],
      after: [],
      ...decided,
    },
    targets,
    holds,
  });
  const lifts = targets.flatMap((target) => target.after).filter(({ uid }) => at.lifts.has(uid));
  const wanted = rival && keptForUser(`${describe(rival)} stays, and asks for this name.`);

  if (owner?.is === 'ours' || (owner?.is === 'unlabelled' && tied)) {
    if (wanted) return rule(wanted);
    const before = stillKeptForUser(scope, record.resource.uid);
    if (before) return rule(keptForUser(before.reason));
    const kept = pointsAt.find(({ keepsDns }) => keepsDns);
    if (kept) return rule({ reason: `It points at ${describe(kept.resource)}, which stays.` });
    const publishers = owner.is === 'ours' && owner.publisher ? [owner.publisher] : leaving;
    const objection = evidenceOfOtherCluster(record, publishers, pointsAt, at);
    if (objection && 'reason' in objection) return rule(objection);
    const doubt = objection?.needs ?? (tied ? undefined : sharedOwnerDoubt(at.ownerId));
    return rule({
      decision: 'delete',
      reason: `Its ownership record says that this cluster published it, for ${owner.who}.`,
      owners: owner.is === 'ours' ? owner.owners : [],
      after: lifts,
      needs: entry.ambiguous ? AMBIGUOUS : doubt,
      memo: targetsMemo(record),
    });
  }
  if (owner?.is === 'alive') {
    const reason = `It belongs to ${owner.who}, which stays.`;
    return tied || owner.inScope ? rule(keptForUser(reason), 'keep') : undefined;
  }
  if (!tied) return undefined;
  if (wanted) return rule(wanted, 'ask');
  if (owner?.is === 'foreign') return rule({ reason: `It belongs to ${owner.who}.` }, 'ask');

  const [target] = targets;
  if (!target) {
    const whose = owner ? `it was published for ${owner.who}` : 'it has no ownership record';
    return rule({ reason: `The environment asks for this name, but ${whose}.` });
  }
  const toDelete = describe(target.resource);
  return rule({
    decision: 'delete',
    reason: `It points at ${toDelete}, which goes, but nothing proves that it is this environment's.`,
    owners: target.owners,
    after: lifts,
    // A live controller would delete the balancer at once, and leave the name dangling.
    beforeOwners: true,
    needs: unproven(
      target.resource.uid,
      `These DNS records point at ${toDelete} and would dangle without it, but no ownership record ties them to this environment.`,
    ),
  });
}
