// Some clouds' controllers name resources after ids that exist only in the cluster. Those ids are
// recorded whenever the cluster is listed, so that its leftovers can be proven once it is gone.
import { isDeepStrictEqual } from 'node:util';
import type { ControllerIdentity, Exposure } from '../../model/cloud/findings.ts';
import { Refused } from '../../model/errors.ts';
import { doc, type Archive } from '../archive/archive.ts';
import { hasStatus, type KubeApi } from '../kubernetes/api.ts';
import type { IdentitySource } from '../providers/resource-type.ts';
import type { PlannedUids } from './documents.ts';
import type { Reach } from './reach.ts';

/** The oldest are forgotten first. */
const MOST_SERVICE_UIDS = 10_000;

const identityDoc = (kubeSystemUid: string) =>
  doc<ControllerIdentity>('controller-identity', `clusters/by-uid/${kubeSystemUid}`);
/** The last cluster that was seen under this name. */
const lastSeenDoc = (cloudId: string) =>
  doc<{ uid: string }>('last-seen-cluster', `clusters/by-name/${cloudId}`);

/** Undefined for a cluster that is gone, and was never seen. */
export async function controllerIdentity(
  strict: Archive,
  source: IdentitySource,
  reached: Reach,
  { cluster: planned }: PlannedUids,
  exposures: Exposure[],
): Promise<ControllerIdentity | undefined> {
  // A lost record leaves resources unproven, which is safe.
  const archive = strict.skippingDamaged();
  const { managed } = reached;
  const lastSeen = managed && (await archive.find(lastSeenDoc(managed.cloudId)));
  if (reached.state !== 'live') {
    const uid = (planned ?? lastSeen)?.uid;
    return uid ? archive.find(identityDoc(uid)) : undefined;
  }

  const { uid } = reached.identity;
  const [known, values] = await Promise.all([
    archive.find(identityDoc(uid)),
    readValues(reached.api, source),
  ]);
  const balanced = exposures.filter(
    ({ kind, addresses, finalizers }) =>
      kind === 'Service' && addresses.length + finalizers.length > 0,
  );
  const serviceUids = new Set([...(known?.serviceUids ?? []), ...balanced.map((it) => it.uid)]);
  const identity = {
    uid,
    values: { ...known?.values, ...values },
    serviceUids: [...serviceUids].slice(-MOST_SERVICE_UIDS),
  };
  if (!isDeepStrictEqual(identity, known)) await archive.write(identityDoc(uid), identity);
  // A kubeconfig that leads to some other cluster must not lend its ids to this name.
  if (managed && reached.isProviders && lastSeen?.uid !== uid)
    await archive.write(lastSeenDoc(managed.cloudId), { uid });
  return identity;
}

async function readValues(api: KubeApi, { configMap, keys }: IdentitySource) {
  try {
    const path = `/api/v1/namespaces/kube-system/configmaps/${configMap}`;
    const { data = {} } = await api.call<{ data?: Record<string, string> }>(path);
    return Object.fromEntries(Object.entries(data).filter(([key]) => keys.includes(key)));
  } catch (error) {
    if (hasStatus(error, 404)) return {};
    if (!hasStatus(error, 403)) throw error;
    throw new Refused(`The cluster's cloud resources cannot be identified: ${error.message}`);
  }
}
