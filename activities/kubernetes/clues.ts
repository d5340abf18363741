// The smaller readings that explain why an object is stuck.
import { controllerFinalizers } from '../../model/controllers/finalizers.ts';
import type { KubeObject } from '../../model/kubernetes/object.ts';
import {
  failClosedWebhooks,
  intercepts,
  operationsToRemove,
  readWebhookError,
} from '../../model/kubernetes/webhooks.ts';
import type { Environment } from '../../model/planning/environment.ts';
import { hasStatus, KubeError, type KubeApi } from './api.ts';
import { METADATA, objectPath } from './paths.ts';
import { pages } from './read.ts';
import type { Reader } from './reader.ts';

interface Event {
  involvedObject: { uid?: string };
  message?: string;
  lastTimestamp?: string | null;
  eventTime?: string | null;
  series?: { lastObservedTime?: string };
  metadata: { creationTimestamp: string };
}

export async function readClues(reader: Reader, env: Environment): Promise<void> {
  const held = env.members.filter((object) => controllerFinalizers(object).length > 0);
  const blocked = held.filter(({ deletedAt }) => deletedAt);
  const namespaces = new Set(blocked.map(({ namespace }) => namespace ?? 'default'));
  await Promise.all([
    ...[...namespaces].map((namespace) => readWarnings(reader, namespace)),
    readPodsOfIdleAccounts(reader, env, held),
  ]);
}

async function readWarnings({ api, inventory }: Reader, namespace: string): Promise<void> {
  const events: Event[] = [];
  const collection = { apiVersion: 'v1', plural: 'events', namespace };
  try {
    for await (const { items } of pages<Event>(api, collection, {
      query: { fieldSelector: 'type=Warning' },
    })) {
      events.push(...items);
    }
  } catch (error) {
    if (!hasStatus(error, 403)) throw error;
  }
  const time = ({ series, lastTimestamp, eventTime, metadata }: Event) =>
    Date.parse(
      series?.lastObservedTime ?? lastTimestamp ?? eventTime ?? metadata.creationTimestamp,
    );
  for (const { involvedObject, message } of events.toSorted((a, b) => time(a) - time(b))) {
    if (involvedObject.uid && message) inventory.warnings.set(involvedObject.uid, message);
  }
}

/** Before an account is called idle: it could run as a bare pod, or under a kind nobody knows. */
async function readPodsOfIdleAccounts(
  reader: Reader,
  env: Environment,
  held: KubeObject[],
): Promise<void> {
  const idle = held.flatMap((object) =>
    controllerFinalizers(object).flatMap(
      (finalizer) => env.controllers.identify(object, finalizer).idleGrants,
    ),
  );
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

/**
 * Finds out, by dry runs, whether the webhooks in the way still answer: one object of each kind
 * stands for the rest. A controller's own blocked update would otherwise never be seen.
 */
export async function probeWebhooks(
  api: KubeApi,
  { inventory, members }: Environment,
): Promise<void> {
  const probes = new Map<string, [KubeObject, 'DELETE' | 'UPDATE']>();
  for (const webhook of failClosedWebhooks(inventory)) {
    for (const object of members) {
      for (const operation of operationsToRemove(object)) {
        const key = `${webhook.name} ${object.type} ${object.namespace} ${operation} ${!object.deletedAt}`;
        if (!probes.has(key) && intercepts(webhook, object, inventory, operation))
          probes.set(key, [object, operation]);
      }
    }
  }
  const distinct = new Map(
    [...probes.values()].map((probe) => [`${probe[0].uid} ${probe[1]}`, probe]),
  );
  await Promise.all(
    [...distinct.values()].map(async ([object, operation]) => {
      const { uid } = object;
      const call =
        operation === 'DELETE'
          ? { method: 'DELETE' as const, body: { dryRun: ['All'], preconditions: { uid } } }
          : { method: 'PATCH' as const, body: [{ op: 'test', path: '/metadata/uid', value: uid }] };
      try {
        await api.call(objectPath(object), { ...call, accept: METADATA, query: { dryRun: 'All' } });
      } catch (error) {
        if (!(error instanceof KubeError)) throw error;
        const reply = readWebhookError(error.message);
        // A delete that is denied now may well be allowed in its turn.
        if (reply && (reply.outcome === 'unreachable' || operation === 'UPDATE')) {
          inventory.webhookReplies.push({ ...reply, message: error.message, uid });
        }
      }
    }),
  );
}
