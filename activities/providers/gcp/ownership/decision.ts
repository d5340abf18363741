// What becomes of one part, given whom it was made for and before its users are considered.
import { defaultBalancerName } from '../../../../model/cloud/balancer-name.ts';
import { keep, type ResourceDecision } from '../../../../model/cloud/decision.ts';
import type { CloudScope, Exposure } from '../../../../model/cloud/findings.ts';
import {
  coversNamespace,
  exposureOf,
  goes,
  keptForUser,
  named,
  stays,
  stillKeptForUser,
} from '../../../../model/cloud/scope.ts';
import { describe, type Named } from '../../../../model/resource.ts';
import { carriesAnyId } from './cluster-ids.ts';
import { byProtectionLabel, pathOf, uidOf, type ComputeResource } from './compute.ts';
import type { Origin, Owner } from './origin.ts';
import type { Part, PartGraph } from './parts.ts';

/** Undefined when the part is a neighbour's. */
export function decideByOrigin(
  part: Part,
  origin: Origin,
  scope: CloudScope,
  graph: PartGraph,
): ResourceDecision | undefined {
  const { owners, proof, shared, doubt } = origin;
  const live = owners.flatMap((owner) => liveOwner(owner, scope) ?? []);
  const inScope = (owner: Owner) =>
    coversNamespace(scope, owner.namespace) || liveOwner(owner, scope)?.decision === 'goes';
  const ownerless = shared ? scope.wholeCluster : coversNamespace(scope, undefined);
  if (owners.length > 0 ? !owners.some(inScope) : !ownerless) return undefined;
  // With no cluster's id on it, every other cluster's leftover would be listed as this one's.
  const fitsAnyCluster = !scope.identity || !carriesAnyId(part.name);
  if (doubt && scope.namespaces === 'all' && fitsAnyCluster && live.length === 0) return undefined;
  if (doubt) return keep(`${proof} ${doubt}`);

  const [staying, outside] = [live.find(stays), owners.find((owner) => !inScope(owner))];
  if (staying) {
    const tie = owners.length > 1 ? 'Its name also fits' : 'It belongs to';
    return keptForUser(`${tie} ${describe(staying)}, which stays.`);
  }
  if (outside) return keep(`Its name also fits ${describe(outside)}, outside the environment.`);

  const cleaners = cleanersOf(part, origin);
  const kept = whyKept(part, scope, graph);
  if (kept) return { ...kept, owners: cleaners };
  const gone = owners[0] && live.length === 0 ? ` That ${owners[0].kind} no longer exists.` : '';
  return {
    decision: 'delete',
    reason: proof + gone,
    owners: cleaners.filter(
      (it) => it.kind !== 'Service' || live.some(goes) || !replaced(it, scope),
    ),
    // For as long as the cluster runs, its controllers would make it again.
    phase: shared ? 'leftovers' : undefined,
  };
}

const replaced = (owner: Named, scope: CloudScope) => exposureOf(scope, owner) !== undefined;

function liveOwner(owner: Owner, scope: CloudScope): Exposure | undefined {
  const found = exposureOf(scope, owner);
  const { balancerName } = owner;
  return found && balancerName && defaultBalancerName(found.uid) !== balancerName
    ? undefined
    : found;
}

/**
 * The objects whose finalizers guard the part. An Ingress's backend has none of its own: it goes
 * with the last Ingress that uses it. A NEG would be made again for as long as its Service exists.
 */
function cleanersOf({ kind, name }: Part, { owners, balancer }: Origin): Named[] {
  if (kind !== 'NetworkEndpointGroup')
    return owners.filter((owner) => owner.kind === 'Ingress' || balancer).map(named);
  return owners.flatMap((service) => [
    named(service),
    { kind: 'ServiceNetworkEndpointGroup', namespace: service.namespace, name },
  ]);
}

function whyKept(part: Part, scope: CloudScope, graph: PartGraph): ResourceDecision | undefined {
  const before = stillKeptForUser(scope, uidOf(part));
  if (before) return keptForUser(before.reason);
  const protection = byProtectionLabel(part);
  if (protection) return { ...protection, keepsDns: true };
  const asking = scope.exposures.find((exposure) => asksFor(exposure, part));
  if (asking) return keptForUser(`${describe(asking)} asks for it as one that a user supplied.`);
  return byReplacement(part, scope) ?? byForeignBackend(part, scope, graph);
}

const NAMING_ANNOTATIONS: Record<string, string[]> = {
  Address: [
    'kubernetes.io/ingress.global-static-ip-name',
    'kubernetes.io/ingress.regional-static-ip-name',
    'networking.gke.io/load-balancer-ip-addresses',
  ],
  SslCertificate: [
    'ingress.gcp.kubernetes.io/pre-shared-cert',
    'networking.gke.io/pre-shared-certs',
  ],
};

/** Anyone can write an annotation, so one may keep a part but never gives one away. */
function asksFor(exposure: Exposure, { kind, name, ip = '' }: Part): boolean {
  const names = (NAMING_ANNOTATIONS[kind] ?? []).flatMap(
    (key) => exposure.annotations[key]?.split(',') ?? [],
  );
  return (
    names.some((it) => it.trim() === name) ||
    (kind === 'Address' && stays(exposure) && exposure.addresses.includes(ip))
  );
}

/** Computed names come back, so only the numeric id tells a later resource from the planned one. */
export function byReplacement(item: ComputeResource, { remembered }: CloudScope) {
  const [path, uid] = [pathOf(item.selfLink), uidOf(item)];
  return remembered.some(({ resource }) => resource.cloudId === path && resource.uid !== uid)
    ? keep('It was made after planning, under the name of another.')
    : undefined;
}

function byForeignBackend(part: Part, { identity }: CloudScope, graph: PartGraph) {
  const foreign = graph
    .usedBy(part)
    .find(({ described: { clusterUid } }) => clusterUid && identity && clusterUid !== identity.uid);
  return (
    foreign && keep(`It also sends traffic to another cluster, through the NEG ${foreign.name}.`)
  );
}
