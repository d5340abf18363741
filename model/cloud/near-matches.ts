// An empty listing shows a clean cloud only if the config names the right cluster, owner id and
// place. A near match is evidence that it does not. It is reported, and never a reason to delete.
import type { Catalogue } from '../controllers/finalizers.ts';
import { EXPOSURE_TYPES, toExposure } from '../kubernetes/exposures.ts';
import { listAt, type KubeObject } from '../kubernetes/object.ts';
import { toVolume } from '../kubernetes/volumes.ts';
import { describe, type Named, type Resource } from '../resource.ts';
import type { CloudFinding } from './findings.ts';
import { answersAt } from './scope.ts';

/** What a provider listed, with its tags read but not yet compared with the config. */
export interface CloudListing {
  /** The config key that the tags must agree with, and its value. */
  setting: 'cloud.clusterName' | 'dns.ownerId';
  configured: string;
  resources: ListedResource[];
  /** Absent for DNS, where an object's address does not say which zone holds its record. */
  place?: ListedPlace;
}

export interface ListedResource {
  resource: Resource;
  /** The cluster name or owner id that it carries: the configured one, if that is among them. */
  taggedFor?: string;
  /** The objects that its tags name. */
  madeFor: Named[];
  /** Where a load balancer answers, a disk's volume handle, or a DNS record's targets. */
  addresses: string[];
  /** The UID of the object that it was made for, or its start, without dashes. */
  ownerUid?: string;
  /** A DNS record's name. */
  hostname?: string;
}

export interface ListedPlace {
  /** Such as "the account dev (123456789012, us-east-1)". */
  name: string;
  /** Whether the cluster is known to have resources here. */
  confirmed: boolean;
  /** Whether the listing would hold this address or volume handle, if it existed here. */
  wouldList(address: string, kind: string): boolean;
  /** The region or subscription that an address, handle, zone or node's id names, if it is not this one. */
  elsewhere: (addressOrZone: string) => string | undefined;
  /** Whether it names this one. */
  isHere: (addressOrZone: string) => boolean;
}

/** A Kubernetes object that may have something in the cloud. */
export interface CloudUser extends Named {
  uid: string;
  /** Its status addresses, or its volume handle. */
  addresses: string[];
  hostnames: string[];
  zones: string[];
  hasFinalizer: boolean;
  /** One of its finalizers is there for a load balancer that a listing would find. */
  guardsBalancer: boolean;
}

export interface NearMatch {
  /** Absent when the object that the tags name does not exist. */
  ownerUid?: string;
  /** What to check in the config. */
  setting: string;
  message: string;
}

export interface NearMatchSearch {
  /** Every object of `CLOUD_USER_TYPES` in the cluster. */
  users: CloudUser[];
  inScope: (user: CloudUser) => boolean;
  /** Where tags that name an object which does not exist also count. */
  namespaces: string[];
  /** This teardown's findings, present and past. */
  findings: CloudFinding[];
}

export const CLOUD_USER_TYPES = [...EXPOSURE_TYPES, 'PersistentVolume', 'PersistentVolumeClaim'];

export const ACCOUNT_SETTING = "the cluster's cloud account";

export function toCloudUser(object: KubeObject, catalogue: Catalogue): CloudUser {
  const { kind, namespace, name, uid, finalizers } = object;
  const { addresses, hostnames } = toExposure(object, 'stays');
  const handle = toVolume(object, false)?.handle;
  return {
    kind,
    namespace,
    name,
    uid,
    hostnames,
    addresses: handle ? [handle] : addresses,
    zones: handle ? zonesOf(object) : [],
    hasFinalizer: finalizers.length > 0,
    guardsBalancer:
      EXPOSURE_TYPES.includes(object.type) &&
      finalizers.some((it) => catalogue.entryFor(it, kind)?.listedInCloud),
  };
}

/** The zones and regions of a volume or a node. */
export function zonesOf(object: KubeObject): string[] {
  type Term = { matchExpressions?: { key: string; values?: string[] }[] };
  return [
    ...listAt<Term>(object, 'spec.nodeAffinity.required.nodeSelectorTerms').flatMap(
      (term) => term.matchExpressions ?? [],
    ),
    ...Object.entries(object.labels).map(([key, value]) => ({ key, values: [value] })),
  ].flatMap(({ key, values = [] }) => (/\/(zone|region)$/.test(key) ? values : []));
}

export function findNearMatches(listing: CloudListing, search: NearMatchSearch): NearMatch[] {
  const proven = search.findings.filter(({ decision }) => decision === 'delete');
  const provenUids = new Set(proven.map(({ resource }) => resource.uid));
  const others = listing.resources.filter(
    ({ resource, taggedFor }) => taggedFor !== listing.configured && !provenUids.has(resource.uid),
  );
  let answer: boolean | undefined;
  const confirmed = () => (answer ??= isConfigConfirmed(listing, search.users, proven));
  const ofUsers = search.users
    .filter(search.inScope)
    .flatMap((user) => [
      ...mismatchesOf(user, others, listing, confirmed),
      ...unlistedOf(user, listing, search.findings, confirmed),
    ]);
  const ofAbsent = others.flatMap((listed) => {
    const owner = listed.madeFor.find(({ namespace = '' }) =>
      search.namespaces.includes(namespace),
    );
    const absent = owner && !search.users.some((user) => isSameObject(user, owner));
    return absent && listed.taggedFor !== undefined && !confirmed()
      ? [mismatch(listed, `is tagged for ${describe(owner)}`, listing)]
      : [];
  });
  return [...ofUsers, ...ofAbsent];
}

/** Whether something that carries the configured name is shown to be this cluster's. */
function isConfigConfirmed(listing: CloudListing, users: CloudUser[], proven: CloudFinding[]) {
  const isDns = listing.setting === 'dns.ownerId';
  // A disk is proven by its handle, and a record can be asked about for its target, whatever the tags.
  const provenByTags = ({ resource, owners, needs }: CloudFinding) =>
    !needs && resource.kind.startsWith('Dns') === isDns && owners.some((it) => it.namespace);
  return (
    proven.some(provenByTags) ||
    listing.resources.some(
      (listed) =>
        listed.taggedFor === listing.configured &&
        users.some((user) => isTied(listed, user) && (!isDns || isMadeFor(listed, user))),
    )
  );
}

function mismatchesOf(
  user: CloudUser,
  others: ListedResource[],
  listing: CloudListing,
  confirmed: () => boolean,
): NearMatch[] {
  const named = others.filter((listed) => isMadeFor(listed, user));
  // Anyone's record may point at a load balancer, so a record must also name the object.
  const tied = (listing.place ? others : named).filter(
    (listed) =>
      isTied(listed, user) && (listed.taggedFor !== undefined || isUntagged(listed, user)),
  );
  const byName = [...Map.groupBy(named, ({ taggedFor }) => taggedFor)].flatMap(([name, group]) => {
    if (name === undefined) return [];
    if (tied.some(({ taggedFor }) => taggedFor === name))
      return group.filter((listed) => !isToldApart(listed, user));
    return group.some((listed) => isToldApart(listed, user)) || confirmed() ? [] : group;
  });
  return [...new Set([...tied, ...byName])].map((listed) => {
    const tie = named.includes(listed) ? 'is tagged for' : 'serves';
    return { ...mismatch(listed, `${tie} ${describe(user)}`, listing), ownerUid: user.uid };
  });
}

/** A controller holds the object for a load balancer that no tag gives to any cluster. */
function isUntagged({ resource }: ListedResource, user: CloudUser): boolean {
  return user.hasFinalizer && resource.kind.endsWith('LoadBalancer');
}

function unlistedOf(
  user: CloudUser,
  { place, resources }: CloudListing,
  findings: CloudFinding[],
  confirmed: () => boolean,
): NearMatch[] {
  if (!place) return [];
  const wasListed = (address: string) =>
    resources.some(({ addresses }) => answersAt(addresses, [address])) ||
    findings.some(
      ({ resource, decision, addresses = [] }) =>
        decision === 'delete' && answersAt([resource.cloudId ?? '', ...addresses], [address]),
    );
  return user.addresses.flatMap((address): NearMatch[] => {
    if (wasListed(address)) return [];
    const noun = user.kind === 'PersistentVolume' ? 'disk' : 'load balancer';
    const subject = `The ${noun} ${address} of ${describe(user)}`;
    const expected = place.wouldList(address, user.kind);
    const elsewhere = [address, ...(expected ? user.zones : [])].map(place.elsewhere).find(Boolean);
    const match = { ownerUid: user.uid, setting: ACCOUNT_SETTING };
    if (elsewhere) {
      const message = `${subject} is in ${elsewhere}, but Unwind lists only ${place.name}. ${UNTOUCHED}`;
      return [{ ...match, message }];
    }
    if (!expected || !user.hasFinalizer || place.confirmed || confirmed()) return [];
    const message = `${subject} is not in ${place.name}. Either it is already deleted, or the config names the wrong place.`;
    return [{ ...match, message }];
  });
}

const UNTOUCHED = 'Unwind does not delete it, and does not check that it goes.';

function mismatch(listed: ListedResource, tie: string, listing: CloudListing): NearMatch {
  const { setting, configured } = listing;
  const noun = setting === 'dns.ownerId' ? 'owner id' : 'cluster name';
  const carried =
    listed.taggedFor === undefined ? `no ${noun}` : `the ${noun} "${listed.taggedFor}"`;
  const message = `${describe(listed.resource)} ${tie} and has ${carried}, but ${setting} is "${configured}". ${UNTOUCHED}`;
  return { setting, message };
}

/** external-dns writes kinds in lower case. */
export function isSameObject(a: Named, b: Named): boolean {
  return (
    a.name === b.name &&
    a.namespace === b.namespace &&
    a.kind.toLowerCase() === b.kind.toLowerCase()
  );
}

function isMadeFor({ madeFor }: ListedResource, user: CloudUser): boolean {
  return madeFor.some((owner) => isSameObject(owner, user));
}

function hasUidOf({ ownerUid }: ListedResource, { uid }: CloudUser): boolean {
  return !!ownerUid && uid.replaceAll('-', '').startsWith(ownerUid);
}

/** Another cluster can have an object of the same name, but not with this UID or address. */
function isTied(listed: ListedResource, user: CloudUser): boolean {
  return hasUidOf(listed, user) || answersAt(listed.addresses, user.addresses);
}

function isToldApart(listed: ListedResource, user: CloudUser): boolean {
  if (isTied(listed, user)) return false;
  return (
    listed.ownerUid !== undefined ||
    (listed.addresses.length > 0 && user.addresses.length > 0) ||
    (listed.hostname !== undefined && !user.hostnames.includes(listed.hostname))
  );
}
