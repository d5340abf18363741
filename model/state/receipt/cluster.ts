import type { PruneDecisions } from '../prune-decisions.ts';
import { reaching } from '../graph.ts';
import { isCluster, isConnection } from '../residence/catalogue.ts';
import { configuredHost, hostOf, hostsOf, uidOf } from '../residence/identity.ts';
import { membersByConnection } from '../residence/members.ts';
import type { Entry } from '../state.ts';
import { cloudKey, cloudKeysOf, madeAfter, type Proof } from './proof.ts';

const ASSUMED =
  "An approver assumed that the teardown's cluster is gone, which is not proof. If you know that " +
  'it is, name it with --gone.';

/** A private GKE cluster that is made again gets the same address, so such a one proves nothing. */
const PRIVATE_ADDRESS = /^(10\.\d+|172\.(1[6-9]|2\d|3[01])|192\.168)\.\d+\.\d+(:\d+)?$/;

/** Removes the receipt's cluster, and the providers that are known to have talked to it. */
export function removeProvenCluster(
  entries: Entry[],
  proof: Proof,
  decisions: PruneDecisions,
): void {
  const { gone, cloudId, server } = proof.cluster;
  if (gone === 'assumed') decisions.warnings.push(ASSUMED);
  if (!gone || !cloudId) return;
  const host = server && !PRIVATE_ADDRESS.test(hostOf(server)) && hostOf(server);
  const clusters = entries.filter(isCluster);
  for (const cluster of clusters.filter((one) => cloudKeysOf(one).includes(cloudKey(cloudId)))) {
    const hosts = hostsOf(cluster);
    if (gone === 'assumed') decisions.doubt(cluster, 'it was assumed gone, not proven gone');
    else if (!host || hosts.length === 0) {
      decisions.doubt(cluster, 'no endpoint shows that it is not a later cluster of the same name');
    } else if (!hosts.includes(host) || madeAfter(cluster, proof)) {
      decisions.doubt(cluster, "it has the deleted cluster's name, but another endpoint or age");
    } else decisions.remove(cluster, 'receipt', 'its cloud confirmed that it is gone');
  }

  const remaining = clusters.filter((one) => !decisions.isGone(one));
  if (gone === 'confirmed' && host && !remaining.some((one) => hostsOf(one).includes(host))) {
    removeProvenConnections(entries, host, proof, decisions);
  }
}

/** This also finds the providers of a cluster that another state manages. */
function removeProvenConnections(
  entries: Entry[],
  host: string,
  proof: Proof,
  decisions: PruneDecisions,
) {
  const deleted = new Set(proof.deleted.map(({ uid }) => uid));
  // A data source that has no endpoint is no sign of another cluster.
  const isOther = (entry: Entry) =>
    isCluster(entry) &&
    !decisions.isGone(entry) &&
    (entry.role === 'resource' || hostsOf(entry).length > 0);
  const onOther = reaching(entries, isOther);
  const membersOf = membersByConnection(entries);
  for (const connection of entries.filter(isConnection)) {
    const members = membersOf.get(connection) ?? [];
    const configured = configuredHost(connection);
    const isProven = configured
      ? configured === host
      : members.some((one) => deleted.has(uidOf(one) ?? '') && !onOther.has(one));
    if (!isProven) continue;
    if (members.some((one) => madeAfter(one, proof))) {
      decisions.doubt(connection, 'it made resources after the teardown ended');
    } else decisions.remove(connection, 'receipt', 'it talked to the cluster that is gone');
  }
}
