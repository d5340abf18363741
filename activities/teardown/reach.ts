// Whether the cluster is there, is the one that was planned against, and answers.
import type { ClusterSettings } from '../../model/config/clusters.ts';
import { CannotTell, messageOf, Refused } from '../../model/errors.ts';
import { hasProtection } from '../../model/protection.ts';
import { clusterLabel, type Spec } from '../../model/spec.ts';
import type { ActivityContext } from '../dependencies.ts';
import { hasStatus, Unreachable, type KubeApi } from '../kubernetes/api.ts';
import { identifyCluster, type ClusterIdentity } from '../kubernetes/list-cluster.ts';
import type { Cloud } from '../providers/cloud.ts';
import { isOtherServer } from '../providers/lookup.ts';
import type { ManagedClusterStatus } from '../providers/provider.ts';
import type { PlannedUids } from './documents.ts';

export type Reach = { managed?: PlannedUids['managed'] } & (
  | {
      state: 'live';
      api: KubeApi;
      identity: ClusterIdentity;
      /** The server that answers is the one that the provider names. */
      isProviders: boolean;
    }
  /** `deleting`: on its way out, at this teardown's wish. `assumed`: gone on an approver's word. */
  | { state: 'deleting' | 'confirmed' | 'assumed' }
);

/** The API server does not answer, and no provider can say whether the cluster still exists. */
export class ClusterStateUnknown extends Error {}

export interface ReachOptions {
  spec: Spec;
  settings: ClusterSettings;
  cloud: Cloud;
  plannedUids?: PlannedUids;
  assumeGone: boolean;
}

export async function reach(
  context: ActivityContext,
  { spec, settings, cloud, plannedUids, assumeGone }: ReachOptions,
): Promise<Reach> {
  const name = clusterLabel(spec.cluster);
  const { status, doubt } = await askProvider(context, cloud, spec, plannedUids);
  let managed = plannedUids?.managed ?? (status && identityOf(status));
  if (status?.state === 'exists') {
    if (managed?.identity !== status.identity)
      throw new Refused(
        `The cluster ${name} was replaced after planning, so it is not the one that was meant.`,
      );
    if (spec.deleteCluster && hasProtection('protect', status.tags))
      throw new Refused(`The cluster ${name} is tagged unwind/protect.`);
    if (spec.deleteCluster && status.deleting) return { state: 'deleting', managed };
  }
  const ownAccess = !!settings.kubeconfig || settings.inCluster;
  // The provider is believed about a cluster that it has described before.
  if (status?.state === 'gone' && (managed?.identity !== undefined || !ownAccess))
    return { state: 'confirmed', managed };

  try {
    if (!ownAccess && status?.state !== 'exists')
      throw new Unreachable('The cluster has no credentials without its provider.');
    const provided =
      !ownAccess && cloud.managed && status?.state === 'exists'
        ? { cluster: cloud.managed, identity: status.identity }
        : undefined;
    const api = await context.clusters.connect(settings, context.signal, provided);
    if (status && isOtherServer(api.server, status))
      throw new Refused(
        `The kubeconfig's server, ${api.server}, is not that of ${status.cloudId}.`,
      );
    managed &&= { ...managed, server: managed.server ?? api.server };
    const identity = await identifyCluster(api);
    if (plannedUids && plannedUids.cluster?.uid !== identity.uid) {
      throw new Refused(
        `The cluster at ${api.server} is not the one that was planned against: its kube-system has another UID.`,
      );
    }
    if (status?.state === 'gone' && spec.deleteCluster) {
      throw new Refused(
        `The API server of ${name} answers, yet its provider has no such cluster (${status.evidence}). Check the account, region and clusterName.`,
      );
    }
    if (doubt && spec.deleteCluster) {
      throw new Refused(
        `The API server of ${name} answers, yet its provider cannot find it. ${doubt}`,
      );
    }
    const isProviders = status?.state === 'exists' && (!ownAccess || status.server === api.server);
    return { state: 'live', api, identity, managed, isProviders };
  } catch (error) {
    if (!(error instanceof Unreachable) && !hasStatus(error, 502, 503, 504)) throw error;
    if (status?.state === 'gone') return { state: 'confirmed', managed };
    if (status)
      throw new Error(
        `${error.message}. The provider says that the cluster exists (${status.status}), so nothing is deleted until it answers.`,
      );
    if (assumeGone) return { state: 'assumed', managed };
    const provider = doubt
      ? `Its provider cannot tell: ${doubt}`
      : 'It is not a managed cluster, so no provider can say whether it exists.';
    throw new ClusterStateUnknown(`${error.message}. ${provider}`);
  }
}

async function askProvider(
  { signal }: ActivityContext,
  { managed }: Cloud,
  spec: Spec,
  plannedUids?: PlannedUids,
): Promise<{ status?: ManagedClusterStatus; doubt?: string }> {
  try {
    const status = await managed?.status(signal);
    const doubt =
      status?.state === 'gone' && !plannedUids?.managed?.identity ? status.doubt : undefined;
    return doubt ? { doubt } : { status };
  } catch (error) {
    // A cluster's deletion cannot go on without its provider, so a transient fault is waited out.
    if (error instanceof Refused || (spec.deleteCluster && !(error instanceof CannotTell)))
      throw error;
    return { doubt: messageOf(error) };
  }
}

function identityOf(status: ManagedClusterStatus): PlannedUids['managed'] {
  const { cloudId } = status;
  return status.state === 'gone'
    ? { cloudId }
    : { cloudId, identity: status.identity, server: status.server };
}
