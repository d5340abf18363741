// Reads namespaces and managed clusters. Each function throws when it cannot tell.
import pLimit from 'p-limit';
import type { KubeObject } from '../../model/kubernetes/object.ts';
import { configuredName, settingsFor } from '../../model/policy.ts';
import type { ClusterRef } from '../../model/spec.ts';
import {
  clusterTarget,
  type ExpiryCandidate,
  type SweepTarget,
} from '../../model/sweep/candidate.ts';
import { expiryAnnotations } from '../../model/sweep/expiry.ts';
import { matchesPattern } from '../../model/text.ts';
import type { ActivityContext } from '../dependencies.ts';
import { Unreachable } from '../kubernetes/api.ts';
import { NAMESPACES } from '../kubernetes/paths.ts';
import { get, list } from '../kubernetes/read.ts';
import { connect } from '../runs/connect.ts';

/** Undefined when there is no such environment. */
export async function readCandidate(
  context: ActivityContext,
  target: SweepTarget,
): Promise<ExpiryCandidate | undefined> {
  const { kind, cluster, name } = target;
  if (kind === 'cluster') return readCluster(context, cluster);
  const api = await connect(context, cluster);
  const object = await get(api, { ...NAMESPACES, name });
  return object && namespaceCandidate(cluster, object, api.now);
}

/** A configured cluster's namespaces, and the cluster itself if it may be deleted. */
export async function candidatesOnCluster(
  context: ActivityContext,
  cluster: string,
): Promise<ExpiryCandidate[]> {
  const deletable = settingsFor(context.config, cluster).cloud?.allowDelete;
  const whole = deletable ? await readCluster(context, cluster) : undefined;
  // It has gone, perhaps in an earlier sweep, and its entry in the config has outlived it.
  if (deletable && !whole && (await isGone(context, cluster))) return [];
  const api = await connect(context, cluster);
  const namespaces = await list(api, NAMESPACES);
  return [
    ...(whole ? [whole] : []),
    ...namespaces.map((one) => namespaceCandidate(cluster, one, api.now)),
  ];
}

/** The account's short-lived clusters that carry an expiry. */
export async function candidatesInAccount(
  context: ActivityContext,
  account: string,
): Promise<ExpiryCandidate[]> {
  const { config, clouds, signal } = context;
  const { allow = [], resourceGroup: onlyGroup } = config.accounts[account]?.clusters ?? {};
  const all = await (await clouds.account(account)).managedClusters(signal);
  const withExpiry = all.filter(
    ({ name, resourceGroup, tags }) =>
      allow.some((pattern) => matchesPattern(name, pattern)) &&
      // A configured cluster is swept only under its own name, in `janitor.clusters`.
      !configuredName(config, { account, name }) &&
      (!onlyGroup || onlyGroup.toLowerCase() === resourceGroup?.toLowerCase()) &&
      expiryAnnotations({ kind: 'cluster', labels: tags, annotations: {} }).length > 0,
  );
  const environments = await pLimit(4).map(withExpiry, ({ name, resourceGroup }) =>
    readCluster(context, { account, name, resourceGroup: onlyGroup ? undefined : resourceGroup }),
  );
  return environments.filter((one) => one !== undefined);
}

async function readCluster(
  { config, clouds, signal }: ActivityContext,
  cluster: ClusterRef,
): Promise<ExpiryCandidate | undefined> {
  const { managed } = await clouds.forCluster(settingsFor(config, cluster));
  const status = await managed?.status(signal);
  if (status?.state !== 'exists') return undefined;
  const { identity, createdAt, deleting, tags: labels } = status;
  const read = { identity, createdAt, deleting, labels, annotations: {}, now: Date.now() };
  return { ...clusterTarget(cluster), ...read };
}

/** The provider has no such cluster. That is believed unless the cluster answers, even with an error. */
async function isGone(context: ActivityContext, cluster: string): Promise<boolean> {
  const settings = settingsFor(context.config, cluster);
  const status = await (await context.clouds.forCluster(settings)).managed?.status(context.signal);
  if (status?.state !== 'gone') return false;
  if (!settings.kubeconfig && !settings.inCluster) return !status.doubt;
  return readCandidate(context, { kind: 'namespace', cluster, name: 'kube-system' }).then(
    () => false,
    (error: unknown) => error instanceof Unreachable && !status.doubt,
  );
}

export function namespaceCandidate(
  cluster: ClusterRef,
  object: KubeObject,
  now: number,
): ExpiryCandidate {
  const { name, uid: identity, createdAt, labels, annotations, deletedAt } = object;
  const deleting = deletedAt !== undefined;
  return {
    kind: 'namespace',
    cluster,
    name,
    identity,
    createdAt,
    labels,
    annotations,
    deleting,
    now,
  };
}
