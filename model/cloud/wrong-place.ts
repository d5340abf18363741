// A listing shows a clean cloud only if it could have found the resources. These rules need no
// status address: they ask where the cluster is, and whether the listing holds anything of it.
import { textAt, type KubeObject } from '../kubernetes/object.ts';
import { describe } from '../resource.ts';
import { rememberedTargets } from './dns/publishers.ts';
import type { CloudFinding } from './findings.ts';
import {
  ACCOUNT_SETTING,
  isSameObject,
  zonesOf,
  type CloudListing,
  type CloudUser,
  type ListedPlace,
  type NearMatch,
  type NearMatchSearch,
} from './near-matches.ts';
import { answersAt } from './scope.ts';

/** The objects that a finalizer holds for a load balancer, though none was ever found for them. */
export function withNoBalancerFound(
  { resources, place }: CloudListing,
  { users, inScope, findings }: NearMatchSearch,
  explained: NearMatch[],
): CloudUser[] {
  if (!place) return [];
  const inCloud = findings.filter(({ resource }) => !resource.kind.startsWith('Dns'));
  return users.filter(
    (user) =>
      user.guardsBalancer &&
      inScope(user) &&
      !explained.some(({ ownerUid }) => ownerUid === user.uid) &&
      !inCloud.some((finding) => isOwnedBy(finding, user)) &&
      ![...resources, ...inCloud].some(({ addresses }) => answersAt(addresses, user.addresses)),
  );
}

export interface PlaceEvidence {
  nodes: KubeObject[];
  volumes: KubeObject[];
  /** Present and past, since a DNS record goes before its object's finalizer is asked about. */
  findings: CloudFinding[];
}

/** `users` are those of `withNoBalancerFound`. */
export function findWrongPlace(
  { place, resources, configured }: CloudListing,
  users: CloudUser[],
  { nodes, volumes, findings }: PlaceEvidence,
): NearMatch[] {
  if (!place) return [];
  const ofNodes = nodes.flatMap((node) => [
    ...zonesOf(node),
    textAt(node, 'spec.providerID') ?? '',
  ]);
  const nodesAreIn = otherPlace(place, ofNodes);
  const clusterIsIn = otherPlace(place, [...ofNodes, ...volumes.flatMap(zonesOf)]);
  const hasTrace = place.confirmed || resources.some(({ taggedFor }) => taggedFor === configured);

  const doubtAbout = (user: CloudUser) => {
    const targets = findings.filter((it) => isOwnedBy(it, user)).flatMap(rememberedTargets);
    const pointsTo = otherPlace(place, targets);
    if (clusterIsIn)
      return `The cluster's ${nodesAreIn ? 'nodes' : 'volumes'} are in ${clusterIsIn}.`;
    if (pointsTo) return `Its DNS record was seen to point into ${pointsTo}.`;
    if (hasTrace) return undefined;
    return `Nothing else of the cluster "${configured}" was found there, so the config may name the wrong place or cluster.`;
  };
  const matches: NearMatch[] = users.flatMap((user) => {
    const doubt = doubtAbout(user);
    const message = `No load balancer of ${describe(user)} was found in ${place.name}. ${doubt}`;
    return doubt ? { ownerUid: user.uid, setting: ACCOUNT_SETTING, message } : [];
  });
  if (!nodesAreIn) return matches;
  const message = `The cluster's nodes are in ${nodesAreIn}, but Unwind lists only ${place.name}.`;
  return [{ setting: ACCOUNT_SETTING, message }, ...matches];
}

/** Where these zones, ids or addresses are, unless one of them is in the listed place. */
function otherPlace(place: ListedPlace, texts: string[]): string | undefined {
  return texts.some(place.isHere) ? undefined : texts.map(place.elsewhere).find(Boolean);
}

function isOwnedBy({ owners }: CloudFinding, user: CloudUser): boolean {
  return owners.some((owner) => isSameObject(owner, user));
}
