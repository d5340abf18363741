// Reads namespaces and managed clusters. Each function throws when it cannot tell.
import pLimit from 'p-limit';
import type { KubeObject } from '../../model/kubernetes/object.ts';
import { settingsFor } from '../../model/policy.ts';
import type { ClusterRef } from '../../model/spec.ts';
import { clusterTarget, type Sighting, type Target } from '../../model/sweep/candidate.ts';
import { expiryMarks } from '../../model/sweep/expiry.ts';
import { matchesPattern } from '../../model/text.ts';
import type { Context } from '../dependencies.ts';
import { NAMESPACES } from '../kubernetes/paths.ts';
import { get, list } from '../kubernetes/read.ts';
import { connect } from '../runs/connect.ts';

/** Undefined when there is no such environment. */
export async function sight(context: Context, target: Target): Promise<Sighting | undefined> {
  const { kind, cluster, name } = target;
  if (kind === 'cluster') return sightCluster(context, cluster);
  const api = await connect(context, cluster);
  const object = await get(api, { ...NAMESPACES, name });
  return object && sightingOf(cluster, object, api.now);
}

/** A configured cluster's namespaces, and the cluster itself if it may be deleted. */
export async function sightAllOn(context: Context, cluster: string): Promise<Sighting[]> {
  const deletable = settingsFor(context.config, cluster).cloud?.allowDelete;
  const whole = deletable ? await sightCluster(context, cluster) : undefined;
  // It has gone, perhaps in an earlier sweep, and its entry in the config has outlived it.
  if (deletable && !whole && !(await answers(context, cluster))) return [];
  const api = await connect(context, cluster);
  const namespaces = await list(api, NAMESPACES);
  return [...(whole ? [whole] : []), ...namespaces.map((one) => sightingOf(cluster, one, api.now))];
}

/** The account's short-lived clusters that carry an expiry. */
export async function sightAllIn(context: Context, account: string): Promise<Sighting[]> {
  const { config, clouds, signal } = context;
  const { allow = [], resourceGroup: onlyGroup } = config.accounts[account]?.clusters ?? {};
  // Those are swept only under their own names, in `janitor.clusters`.
  const configured = Object.values(config.clusters).flatMap(({ cloud }) =>
    cloud?.account === account ? [cloud.clusterName.toLowerCase()] : [],
  );
  const all = await (await clouds.account(account)).managedClusters(signal);
  const marked = all.filter(
    ({ name, resourceGroup, tags }) =>
      allow.some((pattern) => matchesPattern(name, pattern)) &&
      !configured.includes(name.toLowerCase()) &&
      (!onlyGroup || onlyGroup.toLowerCase() === resourceGroup?.toLowerCase()) &&
      expiryMarks({ kind: 'cluster', labels: tags, annotations: {} }).length > 0,
  );
  const sightings = await pLimit(4).map(marked, ({ name, resourceGroup }) =>
    sightCluster(context, { account, name, resourceGroup: onlyGroup ? undefined : resourceGroup }),
  );
  return sightings.filter((one) => one !== undefined);
}

async function sightCluster(
  { config, clouds, signal }: Context,
  cluster: ClusterRef,
): Promise<Sighting | undefined> {
  const { managed } = await clouds.forCluster(settingsFor(config, cluster));
  const status = await managed?.status(signal);
  if (status?.state !== 'exists') return undefined;
  const { identity, createdAt, deleting, tags: labels } = status;
  const read = { identity, createdAt, deleting, labels, annotations: {}, now: Date.now() };
  return { ...clusterTarget(cluster), ...read };
}

function answers(context: Context, cluster: string): Promise<boolean> {
  return sight(context, { kind: 'namespace', cluster, name: 'kube-system' }).then(
    () => true,
    () => false,
  );
}

export function sightingOf(cluster: ClusterRef, object: KubeObject, now: number): Sighting {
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
