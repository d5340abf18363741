// Which objects would publish a record. Two clusters can share an owner id and an object's name, so
// a record's set identifier and targets must agree with its object too.
import { describe } from '../../resource.ts';
import { listOf } from '../../text.ts';
import type { CloudFinding, CloudScope, DnsRecord, Exposure } from '../findings.ts';
import type { CloudListing } from '../near-matches.ts';
import { answersAt, recall } from '../scope.ts';
import { unproven } from '../unproven.ts';
import type { Source } from './labels.ts';

/** The object that an ownership record names. */
export function publisherOf({ exposures }: CloudScope, source: Source): Exposure | undefined {
  return exposures.find(
    ({ kind, namespace, name, dns }) =>
      name === source.name &&
      namespace === source.namespace &&
      (dns ? dns.label === source.label : kind === source.kind),
  );
}

/** An object with another set identifier publishes a record of its own under the same name. */
export function asksFor({ hostnames, dns }: Exposure, record: DnsRecord): boolean {
  const parent = record.name.replace(/^(_[^.]+\._[^.]+|[^.]+)\./, '');
  const named = hostnames.includes(record.name) || (dns?.subdomains && hostnames.includes(parent));
  return !!named && hasSetIdentifier(dns?.setIdentifiers ?? [], record) !== false;
}

function hasSetIdentifier(wanted: string[], { setIdentifier }: DnsRecord): boolean | undefined {
  return setIdentifier && wanted.length > 0 ? wanted.includes(setIdentifier) : undefined;
}

export const isAddressRecord = ({ type }: DnsRecord) => ['A', 'AAAA', 'CNAME'].includes(type);

const SHARED_OWNER_ID = unproven(
  'shared-owner-id',
  'The ownership records of these DNS records name this environment, but their set identifiers or targets do not show that this cluster published them. Another cluster may use the same owner id.',
);

/** The record stays, or a person is asked. */
type Objection = Pick<CloudFinding, 'reason' | 'memo'> | Pick<CloudFinding, 'needs'>;

/**
 * Why a record that its ownership record gives to the environment may be another cluster's.
 * `publishers` are the live objects that it could be for, and `balancers` this cluster's that it points at.
 */
export function evidenceOfOtherCluster(
  record: DnsRecord,
  publishers: Exposure[],
  balancers: CloudFinding[],
  { scope, listing }: { scope: CloudScope; listing?: CloudListing },
): Objection | undefined {
  const { setIdentifier, values } = record;
  const pointsHere =
    balancers.some(({ decision, owners }) => decision === 'delete' || owners.length > 0) ||
    scope.exposures.some(({ addresses, dns }) => answersAt(dns?.targets ?? addresses, values));
  const earlier = recall(scope, record.resource.uid);
  // An object that loses its address, or goes, takes the evidence with it but not the doubt.
  const doubted =
    earlier?.needs?.cause === SHARED_OWNER_ID.cause || (!pointsHere && wasRepointed(record, scope));
  const proven = pointsHere || earlier?.decision === 'delete';
  const servesOther = !proven && pointsAtOtherCluster(record, listing);
  const [publisher] = publishers;
  if (!publisher) {
    if (earlier?.memo?.otherSet) return { reason: earlier.reason, memo: earlier.memo };
    if (doubted || servesOther) return { needs: SHARED_OWNER_ID };
    // An ordinary leftover points at a balancer that has gone, so an unknown target is no evidence.
    const inOtherRegion =
      isAddressRecord(record) && values.some((it) => listing?.place?.elsewhere(it));
    return !proven && (setIdentifier || inOtherRegion) ? { needs: SHARED_OWNER_ID } : undefined;
  }

  const wanted = publishers.flatMap(({ dns }) => dns?.setIdentifiers ?? []);
  const sameSet = hasSetIdentifier(wanted, record);
  if (pointsHere) return sameSet === false ? { needs: SHARED_OWNER_ID } : undefined;
  if (setIdentifier && !sameSet) {
    const asked = wanted.length > 0 ? listOf(wanted.map((id) => `"${id}"`)) : 'none';
    return {
      reason: `It has the set identifier "${setIdentifier}" and points at ${listOf(values)}, but ${describe(publisher)} asks for ${asked}. Another cluster with the same owner id may publish it.`,
      memo: { otherSet: 'true' },
    };
  }
  const knowsTargets = publishers.every(({ dns }) => dns?.targets.length);
  return doubted || servesOther || (knowsTargets && isAddressRecord(record))
    ? { needs: SHARED_OWNER_ID }
    : undefined;
}

function pointsAtOtherCluster(record: DnsRecord, listing?: CloudListing): boolean {
  if (!listing || !isAddressRecord(record)) return false;
  return listing.resources.some(
    ({ taggedFor = listing.configured, addresses }) =>
      taggedFor !== listing.configured && answersAt(addresses, record.values),
  );
}

export const rememberedTargets = ({ memo }: CloudFinding) => memo?.targets?.split(' ') ?? [];

/** What a later listing needs, to see that the record has been pointed somewhere else. */
export function targetsMemo(record: DnsRecord): CloudFinding['memo'] {
  return isAddressRecord(record) ? { targets: record.values.toSorted().join(' ') } : undefined;
}

/** An edit can give a record another uid, but not another `cloudId`. */
function wasRepointed(record: DnsRecord, { remembered }: CloudScope): boolean {
  const { cloudId, uid } = record.resource;
  return remembered.some(
    ({ resource, memo }) =>
      (resource.cloudId ?? resource.uid) === (cloudId ?? uid) &&
      memo?.targets !== undefined &&
      memo.targets !== targetsMemo(record)?.targets,
  );
}
