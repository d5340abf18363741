// The further reads that a diagnosis of a controller's finalizer needs.
import {
  controllerFinalizers,
  hasControllerFinalizer,
} from '../../model/controllers/finalizers.ts';
import type { KubeObject } from '../../model/kubernetes/object.ts';
import type { Grant } from '../../model/kubernetes/rbac.ts';
import { pauseParentsOf } from '../../model/operators/pauses.ts';
import type { Environment } from '../../model/planning/environment.ts';
import type { Reader } from './reader.ts';
import { readStartedPods } from './started-pods.ts';
import { readWarningEvents } from './warning-events.ts';

export async function readControllerEvidence(reader: Reader, env: Environment): Promise<void> {
  const finalized = env.members.filter(hasControllerFinalizer);
  const identities = finalized.flatMap((object) =>
    controllerFinalizers(object).map((finalizer) => env.controllers.identify(object, finalizer)),
  );
  await Promise.all([
    readWarningEvents(reader, env),
    readPodsOfIdleAccounts(
      reader,
      identities.flatMap(({ idleGrants }) => idleGrants),
    ),
    readPauseParents(reader, finalized),
    readStartedPods(
      reader,
      identities.flatMap(({ workloads }) => workloads),
    ),
  ]);
}

/** Before an account is called idle: it could run as a bare pod, or under a kind nobody knows. */
async function readPodsOfIdleAccounts(reader: Reader, idle: Grant[]): Promise<void> {
  const pods = reader.inventory.kinds.filter(({ type }) => type === 'Pod');
  await Promise.all(
    [...new Set(idle.map(({ account }) => account))].map(async (account) => {
      const [namespace, name] = account.split('/');
      if (namespace === '*') return;
      const fieldSelector = name === '*' ? undefined : `spec.serviceAccountName=${name}`;
      await reader.read(pods, false, () => ({ namespace, fieldSelector, full: true }));
    }),
  );
}

async function readPauseParents(reader: Reader, finalized: KubeObject[]): Promise<void> {
  const parents = new Set(finalized.flatMap((object) => pauseParentsOf(object, reader.inventory)));
  const collections = new Map(
    [...parents]
      .filter(({ body }) => !body)
      .map((each) => [`${each.type} ${each.namespace}`, each]),
  );
  await Promise.all(
    [...collections.values()].map((parent) =>
      reader.read([parent], false, () => ({ namespace: parent.namespace, full: true })),
    ),
  );
}
