// Joins the cloud's findings to the graph of Kubernetes objects.
import type { CloudFinding, CloudScope, Volume } from '../cloud/findings.ts';
import { diagnose } from '../controllers/diagnose.ts';
import { controllerFinalizers } from '../controllers/finalizers.ts';
import { EXPOSURE_TYPES, toExposure } from '../kubernetes/exposures.ts';
import type { KubeObject } from '../kubernetes/object.ts';
import { toVolume } from '../kubernetes/volumes.ts';
import { describe, identify, type Named } from '../resource.ts';
import type { Draft } from './draft.ts';
import type { Environment } from './environment.ts';
import { isRetained } from './evidence/keep-settings.ts';
import type { Kept } from './keeping.ts';
import { refuse } from './refusals.ts';
import type { Need, Task } from './task.ts';

export interface CloudMemory {
  clusterCreatedAt?: string;
  /** Its provider has confirmed it. */
  clusterGone: boolean;
  findings: CloudFinding[];
  volumes: Volume[];
}

export function cloudScopeOf(env: Environment, kept: Kept, memory: CloudMemory): CloudScope {
  const { inventory, spec } = env;
  const volumes = inventory
    .ofType('PersistentVolume')
    .flatMap((volume) => toVolume(volume, env.has(volume) && !kept.has(volume)) ?? []);
  const retained = env.namespaces.filter(isRetained).map(({ name }) => name);
  return {
    namespaces:
      spec.deleteCluster || spec.orphans
        ? 'all'
        : [...env.names].filter((name) => !retained.includes(name)),
    wholeCluster: spec.deleteCluster || (spec.orphans && memory.clusterGone),
    clusterCreatedAt: memory.clusterCreatedAt,
    exposures: inventory
      .ofType(...EXPOSURE_TYPES)
      .map((object) => toExposure(object, env.has(object) && !kept.has(object) ? 'goes' : 'stays')),
    volumes: [...volumes, ...memory.volumes.filter(({ uid }) => !inventory.get(uid))],
    remembered: memory.findings,
  };
}

const ORPHAN_REVIEW: Need = {
  kind: 'delete-unproven',
  cause: 'orphans',
  reason: 'These cloud resources are tagged for Kubernetes objects that no longer exist.',
  leaks: [],
};

export function planCloud(draft: Draft, findings: CloudFinding[]): void {
  const { env, graph } = draft;
  const ownersByName = Map.groupBy(
    env.inventory.ofType(...EXPOSURE_TYPES, 'PersistentVolume'),
    ownerKey,
  );
  const tasks = new Map<string, { task: Task; finding: CloudFinding }>();

  for (const finding of findings) {
    const { resource, decision, reason, phase } = finding;
    const goingOwners = finding.owners
      .flatMap((owner) => ownersByName.get(ownerKey(owner)) ?? [])
      .filter((owner) => draft.mayGo(owner));
    const threat = finding.retained && goingOwners.find((owner) => mayBeServed(owner, env));
    if (threat) {
      const fix = `Label ${describe(threat)} unwind/retain too, or stop its controller.`;
      draft.refusals.push(
        refuse(
          resource,
          `${describe(resource)} must stay, but its controller would delete it. ${reason} ${fix}`,
        ),
      );
    }
    if (decision === 'refuse')
      draft.refusals.push(refuse(resource, `${describe(resource)}: ${reason}`));
    if (decision === 'keep') draft.leave(resource, reason);
    if (decision === 'refuse' || decision === 'keep') continue;

    const owners = goingOwners.map((owner) =>
      draft.remove(
        owner,
        'release',
        'It owns cloud resources or DNS records, which are checked once it is gone.',
      ),
    );
    const shared = finding.needs?.kind === 'delete-shared' ? finding.needs : undefined;
    const needs =
      (shared ? undefined : finding.needs) ?? (env.spec.orphans ? ORPHAN_REVIEW : undefined);
    const task = graph.add({
      id: `${decision}:${resource.uid}`,
      phase: phase ?? 'finalize',
      action: decision,
      target: resource,
      reason,
      after: [],
      contents: finding.contents,
      // Whatever could stop a cluster's deletion is settled before the cluster is emptied.
      needs: needs && { ...needs, gate: needs.gate ?? phase === 'cluster' },
      gates: shared && [
        {
          kind: 'delete-shared',
          target: identify(resource),
          reason: shared.reason,
          leaks: shared.leaks,
        },
      ],
      work: {
        type: 'cloud',
        finding,
        ownerTasks: finding.beforeOwners ? [] : owners.map(({ id }) => id),
      },
    });
    tasks.set(resource.uid, { task, finding });
    for (const owner of owners) {
      if (finding.beforeOwners) graph.order(task, owner, 'Its controller would not wait for this.');
      else
        graph.order(
          owner,
          task,
          'Its controller removes it. Unwind does so only if that controller is stuck.',
        );
    }
  }
  for (const { task, finding } of tasks.values()) {
    for (const { uid, reason } of finding.after)
      graph.order(tasks.get(uid)?.task, task, reason.replace(/\.?$/, '.'));
  }
}

/** Whether a controller may still act on the object's deletion. */
function mayBeServed(owner: KubeObject, { controllers }: Environment): boolean {
  const finalizers = controllerFinalizers(owner);
  return (
    !owner.deletedAt &&
    ('pv.kubernetes.io/provisioned-by' in owner.annotations ||
      finalizers.some((finalizer) => diagnose(controllers, owner, finalizer).status !== 'missing'))
  );
}

/** external-dns writes kinds in lower case. */
function ownerKey({ kind, namespace, name }: Named): string {
  return `${kind.toLowerCase()}/${namespace ?? ''}/${name}`;
}
