import { attribute } from '../attributes.ts';
import type { PruneDecisions } from '../prune-decisions.ts';
import { addTo, labelOf, type Entry } from '../state.ts';
import { dependsOnBlockOf } from '../terraform/resource.ts';
import { isCluster, isEksCluster, isEksPart, isEksType, owningClusterId } from './catalogue.ts';
import { hostsOf } from './identity.ts';

/** Removes a gone cluster's node groups and add-ons, and the data sources that read it. */
export function removeClusterParts(entries: Entry[], decisions: PruneDecisions): void {
  const byKey = new Map<string, Entry[]>();
  const clusters = entries.filter(isCluster);
  for (const cluster of clusters) {
    const id = attribute(cluster, 'id');
    const name = isEksCluster(cluster) && (attribute(cluster, 'name') ?? id);
    if (name) addTo(byKey, `name ${name}`, cluster);
    else if (id) addTo(byKey, `id ${id.toLowerCase()}`, cluster);
  }

  const settle = (entry: Entry, key: string, reason: string) => {
    const named = (byKey.get(key) ?? []).filter((one) => one !== entry && mayHold(one, entry));
    // A data source says only what its cluster's own entry says, where there is one.
    const owners = named.filter((one) => one.role === 'resource' || decisions.isGone(one));
    const gone = owners.find(decisions.isGone);
    if (!gone) return;
    if (owners.every(decisions.isGone)) {
      decisions.remove(entry, 'contained', `${reason} ${labelOf(gone)}`);
    } else
      decisions.doubt(entry, 'its cluster has the name of one that is gone and one that is not');
  };

  for (const entry of entries) {
    const ownerId = owningClusterId(entry);
    if (ownerId) settle(entry, `id ${ownerId}`, 'part of');
    else if (isEksPart(entry)) {
      const name = attribute(entry, 'clusterName') ?? attribute(entry, 'id')?.split(':')[0];
      settle(entry, `name ${name}`, 'part of');
    } else if (entry.role === 'reading' && isCluster(entry)) {
      const id = attribute(entry, 'id');
      const name = attribute(entry, 'name') ?? id;
      settle(entry, isEksCluster(entry) ? `name ${name}` : `id ${id?.toLowerCase()}`, 'reads');
    } else if (entry.role === 'resource' && isEksType(entry) && !isCluster(entry)) {
      const named = byKey.get(`name ${attribute(entry, 'clusterName')}`);
      if (named?.some((one) => decisions.isGone(one) && mayHold(one, entry))) {
        decisions.doubt(
          entry,
          'it names the gone cluster, but its type is not known to go with one',
        );
      }
    }
  }
}

/** A name is unique only in one account and region, and only at one time. */
function mayHold(cluster: Entry, entry: Entry): boolean {
  const hosts = isCluster(entry) ? hostsOf(entry) : [];
  const own = hosts.length > 0 ? hostsOf(cluster) : [];
  if (own.length > 0) return hosts.some((host) => own.includes(host));
  if (!isEksCluster(cluster)) return true;
  const [here, there] = [siteOf(cluster), siteOf(entry)];
  if (here && there) return here === there;
  const [region, itsRegion] = [attribute(cluster, 'region'), attribute(entry, 'region')];
  if (region && itsRegion && region !== itsRegion) return false;
  return cluster.provider === entry.provider || linksTo(entry, cluster);
}

function siteOf(entry: Entry): string | undefined {
  const arn = attribute(entry, 'arn', 'accessEntryArn', 'associationArn');
  return arn && /^arn:[^:]*:eks:[^:]*:[^:]*/.exec(arn)?.[0];
}

function linksTo(entry: Entry, cluster: Entry): boolean {
  const isDirect = entry.links.some(({ to }) => to.address === cluster.address);
  return isDirect || dependsOnBlockOf(entry, cluster);
}
