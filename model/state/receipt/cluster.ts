import type { Findings } from '../findings.ts';
import { reaching } from '../graph.ts';
import { isCluster, isConnection } from '../residence/catalogue.ts';
import { configuredHost, hostOf, hostsOf, uidOf } from '../residence/identity.ts';
import { membersByConnection } from '../residence/members.ts';
import type { Entry } from '../state.ts';
import { cloudKey, cloudKeysOf, madeAfter, type Proof } from './proof.ts';

const ASSUMED =
  "An approver assumed that the teardown's cluster is gone, which is not proof. If you know that " +
  'it is, name it with --gone.';

/** Removes the receipt's cluster, and the providers that are known to have talked to it. */
export function removeProvenCluster(entries: Entry[], proof: Proof, findings: Findings): void {
  const { gone, cloudId, server } = proof.cluster;
  if (gone === 'assumed') findings.warnings.push(ASSUMED);
  if (!gone || !cloudId) return;
  const host = server && hostOf(server);
  const clusters = entries.filter(isCluster);
  for (const cluster of clusters.filter((one) => cloudKeysOf(one).includes(cloudKey(cloudId)))) {
    const hosts = hostsOf(cluster);
    if (gone === 'assumed') findings.doubt(cluster, 'it was assumed gone, not proven gone');
    else if (!host || hosts.length === 0) {
      findings.doubt(cluster, 'no endpoint shows that it is not a later cluster of the same name');
    } else if (!hosts.includes(host) || madeAfter(cluster, proof)) {
      findings.doubt(cluster, "it has the deleted cluster's name, but another endpoint or age");
    } else findings.remove(cluster, 'receipt', 'its cloud confirmed that it is gone');
  }

  const standing = clusters.filter((one) => !findings.isGone(one));
  if (gone === 'confirmed' && host && !standing.some((one) => hostsOf(one).includes(host))) {
    removeProvenConnections(entries, host, proof, findings);
  }
}

/** This also finds the providers of a cluster that another state manages. */
function removeProvenConnections(entries: Entry[], host: string, proof: Proof, findings: Findings) {
  const deleted = new Set(proof.deleted.map(({ uid }) => uid));
  // A data source that has no endpoint is no sign of another cluster.
  const isOther = (entry: Entry) =>
    isCluster(entry) &&
    !findings.isGone(entry) &&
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
      findings.doubt(connection, 'it made resources after the teardown ended');
    } else findings.remove(connection, 'receipt', 'it talked to the cluster that is gone');
  }
}
