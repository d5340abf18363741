// The verdict on one record.
import { describe } from '../../resource.ts';
import type { CloudFinding, CloudScope, DnsRecord } from '../findings.ts';
import { answersAt, goes, keptForUser, recall, stays, stillKeptForUser } from '../scope.ts';
import { unproven } from '../unproven.ts';
import { sharedOwnerDoubt, tenureOf } from './owners.ts';
import type { Entry } from './registry.ts';

export interface DnsContext {
  ownerId: string;
  scope: CloudScope;
  /** The findings that answer at an address, including those that went earlier in this teardown. */
  balancers: CloudFinding[];
  /** The uids of steps that lift a protection. A name must outlast a denial of those. */
  lifts: Set<string>;
}

export interface Ruling {
  finding: CloudFinding;
  /** The doomed balancers that the record points at. */
  targets: CloudFinding[];
  /** What a record that stays means for them: they stay too, or a person is asked. */
  holds?: 'keep' | 'ask';
}

const AMBIGUOUS = unproven(
  'ambiguous-ownership-name',
  'The ownership records of these DNS records name this environment, but may be meant for other names.',
);

function targetsOf({ type, values }: DnsRecord, { balancers }: DnsContext): CloudFinding[] {
  if (!['A', 'AAAA', 'CNAME'].includes(type)) return [];
  return balancers.filter(({ addresses }) => answersAt(addresses, values));
}

export function ruleOnRecord(entry: Entry, at: DnsContext): Ruling | undefined {
  const { record, ownerships } = entry;
  const { scope } = at;
  const pointsAt = targetsOf(record, at);
  const targets = pointsAt.filter(({ decision }) => decision === 'delete');
  const asking = scope.exposures.filter(({ hostnames }) => hostnames.includes(record.name));
  const [leaving, rival] = [asking.filter(goes), asking.find(stays)];
  const tenure = ownerships[0] && tenureOf(ownerships[0].labels, at.ownerId, scope);
  const earlier = recall(scope, record.resource.uid);
  const provenEarlier = earlier?.decision === 'delete' && !earlier.needs;
  const tied = leaving.length > 0 || targets.length > 0 || provenEarlier;
  const rule = (verdict: Partial<CloudFinding> & { reason: string }, holds?: Ruling['holds']) => ({
    finding: {
      resource: record.resource,
      decision: 'keep' as const,
      owners: [],
      after: [],
      ...verdict,
    },
    targets,
    holds,
  });
  const lifts = targets.flatMap((target) => target.after).filter(({ uid }) => at.lifts.has(uid));
  const wanted = rival && keptForUser(`${describe(rival)} stays, and asks for this name.`);

  if (tenure?.is === 'ours' || (tenure?.is === 'unlabelled' && tied)) {
    if (wanted) return rule(wanted);
    const before = stillKeptForUser(scope, record.resource.uid);
    if (before) return rule(keptForUser(before.reason));
    const kept = pointsAt.find(({ keepsDns }) => keepsDns);
    if (kept) return rule({ reason: `It points at ${describe(kept.resource)}, which stays.` });
    const doubt = tied ? undefined : sharedOwnerDoubt(at.ownerId);
    return rule({
      decision: 'delete',
      reason: `Its ownership record says that this cluster published it, for ${tenure.who}.`,
      owners: tenure.is === 'ours' ? tenure.owners : [],
      after: lifts,
      needs: entry.ambiguous ? AMBIGUOUS : doubt,
    });
  }
  if (tenure?.is === 'alive') {
    const reason = `It belongs to ${tenure.who}, which stays.`;
    return tied || tenure.inScope ? rule(keptForUser(reason), 'keep') : undefined;
  }
  if (!tied) return undefined;
  if (wanted) return rule(wanted, 'ask');
  if (tenure?.is === 'foreign') return rule({ reason: `It belongs to ${tenure.who}.` }, 'ask');

  const [target] = targets;
  if (!target) {
    const whose = tenure ? `it was published for ${tenure.who}` : 'it has no ownership record';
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
