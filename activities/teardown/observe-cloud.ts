// The cloud's part of a listing: its findings, checked against everyone who publishes a DNS name.
import type { CloudScope } from '../../model/cloud/findings.ts';
import {
  CLOUD_USER_TYPES,
  findNearMatches,
  toCloudUser,
  type NearMatch,
} from '../../model/cloud/near-matches.ts';
import { findWrongPlace, withNoBalancerFound } from '../../model/cloud/wrong-place.ts';
import type { Ledger } from '../../model/execution/ledger.ts';
import type { KubeObject } from '../../model/kubernetes/object.ts';
import { toVolume } from '../../model/kubernetes/volumes.ts';
import type { Environment } from '../../model/planning/environment.ts';
import type { Kept } from '../../model/planning/keeping.ts';
import { askAboutMarked } from '../../model/stuck/marks.ts';
import { askAboutUnconfirmed } from '../../model/stuck/volumes.ts';
import type { KubeApi } from '../kubernetes/api.ts';
import { withProviderId } from '../kubernetes/nodes.ts';
import type { ObservedCloud } from '../providers/cloud.ts';
import { findOtherPublishers } from './other-publishers.ts';

export interface CloudSources {
  env: Environment;
  kept: Kept;
  ledger: Ledger;
  api?: KubeApi;
}

export async function observeCloud(
  list: (scope: CloudScope) => Promise<ObservedCloud>,
  scope: CloudScope,
  sources: CloudSources,
): Promise<{ observed: ObservedCloud; nearMatches: NearMatch[]; caveats: string[] }> {
  const { env, kept, api } = sources;
  const keptUids = new Set([...kept.keys()].map(({ uid }) => uid));
  const stays = ({ uid, namespace = '' }: KubeObject) =>
    keptUids.has(uid) || !(env.hasUid(uid) || env.names.has(namespace) || env.spec.deleteCluster);

  const first = await list(scope);
  const { exposures = [], notChecked = [] } = api
    ? await findOtherPublishers(api, first, stays)
    : {};
  const final =
    exposures.length > 0
      ? await list({ ...scope, exposures: [...scope.exposures, ...exposures] })
      : first;
  const nearMatches = await nearMatchesOf(final, sources);
  const caveats = [...notChecked, ...nearMatches.map(({ message }) => message)];
  const confirmed = askAboutUnconfirmed(final.findings, scope.volumes);
  const findings = askAboutMarked(confirmed, scope.volumes, sources.ledger.marked);
  return { observed: { ...final, findings }, nearMatches, caveats };
}

async function nearMatchesOf(
  { listings, findings }: ObservedCloud,
  { env, kept, ledger, api }: CloudSources,
): Promise<NearMatch[]> {
  if (listings.length === 0) return [];
  const objects = env.inventory.ofType(...CLOUD_USER_TYPES);
  const going = objects.filter(
    (object) =>
      env.has(object) && !kept.has(object) && toVolume(object, true)?.decision !== 'stays',
  );
  const uids = new Set(going.map(({ uid }) => uid));
  const search = {
    users: objects.map((object) => toCloudUser(object, env.controllers.catalogue)),
    inScope: ({ uid }: { uid: string }) => uids.has(uid),
    // Later, an object may be absent because it was deleted, along with what told it from another's.
    namespaces: ledger.seen.size === 0 && !env.spec.deleteCluster ? [...env.names] : [],
    findings: [...ledger.findings.values(), ...findings],
  };
  const matches = listings.flatMap((listing) => findNearMatches(listing, search));
  const cloud = listings.find(({ place }) => place);
  if (!cloud) return matches;
  const unfound = withNoBalancerFound(cloud, search, matches);
  const nodes = env.inventory.ofType('Node');
  const evidence = {
    nodes: api && unfound.length > 0 ? await withProviderId(api, nodes) : nodes,
    volumes: env.inventory.ofType('PersistentVolume'),
    findings: search.findings,
  };
  return [...matches, ...findWrongPlace(cloud, unfound, evidence)];
}
