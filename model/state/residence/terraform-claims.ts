// State holds no provider's configuration. But whatever that configuration refers to is recorded as
// a dependency of every resource of the provider.
import { attribute } from '../attributes.ts';
import type { PruneDecisions } from '../prune-decisions.ts';
import { reaching } from '../graph.ts';
import { isObject } from '../json.ts';
import { addTo, type Entry } from '../state.ts';
import { isCluster, isClusterToken, isKubernetesObject } from './catalogue.ts';
import { hostsOf } from './identity.ts';
import { membersByConnection } from './members.ts';

/** A provider whose resources all depend on one gone cluster. */
export interface Claim {
  provider: Entry;
  /** More than one, when they all depend on each. */
  clusters: Entry[];
  usedToken: boolean;
}

/** Finds the claims, and doubts each provider whose dependencies may have another cause. */
export function findClaims(entries: Entry[], gone: Entry[], decisions: PruneDecisions): Claim[] {
  const onGone = reaching(entries, (entry) => isCluster(entry) && decisions.isGone(entry));
  const onOther = reaching(entries, (entry) => isCluster(entry) && !decisions.isGone(entry));
  const describes = describesOneOf(gone);
  const onDescription = reaching(
    entries,
    (entry) => onGone.has(entry) && isKubernetesObject(entry) && describes(entry),
    // Another provider's object, such as a network plugin's release, says nothing of this one.
    ({ to }, from) => from.role === 'group' || to.links[0]?.to.provider === from.provider,
  );
  const membersOf = membersByConnection(entries);
  const clustersOf = commonClusters(entries, gone, membersOf);
  const usedToken = tokenUse(entries, decisions);

  const claims: Claim[] = [];
  for (const [provider, members] of membersOf) {
    const clusters = clustersOf.get(provider);
    if (!clusters) {
      if (members.every((one) => onOther.has(one))) continue;
      decisions.doubt(
        provider,
        members.some((one) => onGone.has(one))
          ? 'only some of its resources depend on the gone cluster'
          : 'the state does not say which cluster it talks to',
      );
      continue;
    }
    const onlyOnGone = members.filter((one) => !onOther.has(one));
    if (onlyOnGone.length === 0) {
      decisions.doubt(provider, 'its resources also depend on a cluster that is not gone');
    } else if (onlyOnGone.every((one) => onDescription.has(one))) {
      decisions.doubt(provider, "its resources hold the gone cluster's details, maybe in another");
    }
    // A doubted provider may still be the true one, so it remains a rival.
    claims.push({ provider, clusters, usedToken: usedToken(members) });
  }
  return claims;
}

/** For each provider, the gone clusters on which every one of its resources depends. */
function commonClusters(entries: Entry[], gone: Entry[], membersOf: Map<Entry, Entry[]>) {
  const nameOf = (cluster: Entry) => attribute(cluster, 'name', 'id');
  const common = new Map<Entry, Entry[]>();
  for (const cluster of gone) {
    // A data source stands for the cluster that it reads, and need not depend on it.
    const readings = gone.filter(
      (one) => one.role === 'reading' && nameOf(one) === nameOf(cluster),
    );
    const same = new Set([cluster, ...readings]);
    const onIt = reaching(entries, (entry) => same.has(entry));
    for (const [provider, members] of membersOf) {
      if (members.every((one) => onIt.has(one))) addTo(common, provider, cluster);
    }
  }
  return common;
}

/** Dependencies are inherited, so a token counts only where no other object can have passed it on. */
function tokenUse(entries: Entry[], decisions: PruneDecisions): (members: Entry[]) => boolean {
  const onToken = reaching(entries, (entry) => isClusterToken(entry) && decisions.isGone(entry));
  const onUser = reaching(entries, (entry) => onToken.has(entry) && isKubernetesObject(entry));
  return (members) =>
    members.every((one) => onToken.has(one)) &&
    members.some(({ links }) => !links.some(({ to }) => onUser.has(to)));
}

/** Whether an object is about a cluster, as the Secret that registers it with Argo CD is. */
function describesOneOf(clusters: Entry[]): (object: Entry) => boolean {
  const details = clusters.flatMap((one) => [...hostsOf(one), attribute(one, 'arn') ?? []].flat());
  const names = new Set<unknown>(clusters.flatMap((one) => attribute(one, 'name') ?? []));
  return ({ values }) => {
    const text = JSON.stringify(values).toLowerCase();
    const data = values.flatMap(({ data }) => (isObject(data) ? Object.values(data) : []));
    return (
      details.some((one) => text.includes(one.toLowerCase())) || data.some((one) => names.has(one))
    );
  };
}
