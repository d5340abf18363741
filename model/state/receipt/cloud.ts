import type { Resource } from '../../resource.ts';
import { attribute } from '../attributes.ts';
import type { PruneDecisions } from '../prune-decisions.ts';
import { isCluster, owningClusterId } from '../residence/catalogue.ts';
import { addTo, type Entry } from '../state.ts';
import { cloudKey, cloudKeysOf, madeAfter, type Proof } from './proof.ts';

/** An ARN, an Azure id, a Google Cloud path, or an id that AWS makes up, such as `sg-0a1b2c3d`. */
const NAMES_ONE_RESOURCE = /^(arn:|\/subscriptions\/|projects\/|[a-z]+-[0-9a-f]{8}([0-9a-f]{9})?$)/;
/** Where a state file's types do not start with the receipt's `system`. */
const TYPE_PREFIXES: Record<string, string[]> = { azure: ['az'], gcp: ['gcp', 'google'] };
const DNS_RECORDS = ['aws_route53_record', 'aws:route53/record:Record'];
const CLASSIC_BALANCERS = ['aws_elb', 'aws:elb/loadBalancer:LoadBalancer'];

/** What tells a resource from a later one of the same id. A receipt's `uid` has it after a `#`. */
const STAMPS = ['resourceGuid', 'uniqueId', 'etag'];

export function removeProvenCloudResources(
  entries: Entry[],
  proof: Proof,
  decisions: PruneDecisions,
) {
  const deleted = new Map<string, Resource[]>();
  for (const one of proof.deleted) if (one.cloudId) addTo(deleted, cloudKey(one.cloudId), one);
  if (deleted.size === 0) return;
  const remaining = new Set(
    [...proof.kept, ...proof.leftBehind].flatMap(({ cloudId }) => cloudId ?? []).map(cloudKey),
  );
  const doubtedClusters = new Set([...decisions.doubts.keys()].flatMap(cloudKeysOf));

  for (const entry of entries) {
    // A cluster needs more proof than its id, which is only its name.
    if (isCluster(entry)) continue;
    for (const key of cloudKeysOf(entry)) {
      const matches = deleted.get(key)?.filter((one) => isOfKind(entry, key, one)) ?? [];
      if (matches.length === 0) continue;
      const isAnother =
        remaining.has(key) ||
        madeAfter(entry, proof) ||
        doubtedClusters.has(owningClusterId(entry) ?? '') ||
        matches.every((one) => hasOtherStamp(entry, one));
      if (isAnother) decisions.doubt(entry, "it has a deleted resource's id, but may be another");
      else decisions.remove(entry, 'receipt', 'the receipt lists its cloud id as deleted');
    }
  }
}

/** A bare name could as well be a role's or a bucket's, so there the type must agree too. */
function isOfKind({ type }: Entry, key: string, { system, kind }: Resource): boolean {
  if (!(TYPE_PREFIXES[system] ?? [system]).some((prefix) => type.startsWith(prefix))) return false;
  if (NAMES_ONE_RESOURCE.test(key)) return true;
  if (kind.startsWith('Dns')) return DNS_RECORDS.includes(type);
  return kind.endsWith('LoadBalancer') && CLASSIC_BALANCERS.includes(type);
}

const GUID = /^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/i;

function hasOtherStamp(entry: Entry, { uid }: Resource): boolean {
  const stamp = uid.slice(uid.lastIndexOf('#') + 1).toLowerCase();
  const own = attribute(entry, ...STAMPS)?.toLowerCase();
  return own !== undefined && GUID.test(stamp) && GUID.test(own) && own !== stamp;
}
