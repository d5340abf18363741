import { attribute } from '../attributes.ts';
import type { Findings } from '../findings.ts';
import { reaching } from '../graph.ts';
import { isObject } from '../json.ts';
import { addTo, type Entry } from '../state.ts';
import { isCluster, isClusterToken, isKubernetesObject } from './catalogue.ts';
import { hostsOf } from './identity.ts';
import { membersByConnection } from './members.ts';

/**
 * State holds no provider's configuration. But whatever that configuration refers to is recorded as
 * a dependency of every resource of the provider. So a provider is taken to have lived in a gone
 * cluster when all of its resources depend on one, and one of them has no other cause to.
 */
export function removeTerraformConnections(entries: Entry[], findings: Findings): void {
  const goneClusters = entries.filter((entry) => isCluster(entry) && findings.isGone(entry));
  if (goneClusters.length === 0) return;
  const onGone = reaching(entries, (entry) => isCluster(entry) && findings.isGone(entry));
  const onOther = reaching(entries, (entry) => isCluster(entry) && !findings.isGone(entry));
  const describes = describesOneOf(goneClusters);
  const onDescription = reaching(
    entries,
    (entry) => onGone.has(entry) && isKubernetesObject(entry) && describes(entry),
    // Another provider's object, such as a network plugin's release, says nothing of this one.
    ({ to }, from) => from.role === 'group' || to.links[0]?.to.provider === from.provider,
  );

  const claims = new Map<string, Claim[]>();
  for (const [provider, members] of membersByConnection(entries)) {
    const onlyOnGone = members.filter((one) => onGone.has(one) && !onOther.has(one));
    if (!members.every((one) => onGone.has(one))) {
      if (members.every((one) => onOther.has(one))) continue;
      findings.doubt(
        provider,
        members.some((one) => onGone.has(one))
          ? 'only some of its resources depend on the gone cluster'
          : 'the state does not say which cluster it talks to',
      );
    } else if (onlyOnGone.length === 0) {
      findings.doubt(provider, 'its resources also depend on a cluster that is not gone');
    } else if (onlyOnGone.every((one) => onDescription.has(one))) {
      findings.doubt(provider, "its resources hold the gone cluster's details, maybe in another");
    } else addTo(claims, provider.type, { provider, members });
  }

  const most = Math.max(1, goneClusters.filter(({ role }) => role === 'resource').length);
  const onToken = reaching(entries, (entry) => isClusterToken(entry) && findings.isGone(entry));
  for (const rivals of claims.values()) {
    // Two configurations of one plugin are more often for two clusters than for the same one.
    const likeliest = rivals.length > most ? rivals.filter(dependsDirectly(onGone)) : rivals;
    const settled = new Set(likeliest.length > most ? [] : likeliest);
    for (const claim of rivals) {
      if (settled.has(claim) || claim.members.every((one) => onToken.has(one))) {
        findings.remove(claim.provider, 'inferred', 'all its resources depend on a gone cluster');
      } else {
        findings.doubt(claim.provider, 'it is one of several that may have talked to the cluster');
      }
    }
  }
}

interface Claim {
  provider: Entry;
  members: Entry[];
}

/** Whether one of its resources depends on the cluster through nothing else, such as a role. */
function dependsDirectly(onGone: Set<Entry>): (claim: Claim) => boolean {
  const isBetween = (group: Entry) => onGone.has(group) && !isCluster(group.links[0]?.to ?? group);
  return ({ members }) => members.some(({ links }) => !links.some(({ to }) => isBetween(to)));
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
