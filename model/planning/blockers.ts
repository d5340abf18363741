// Whatever keeps the environment's objects from being listed, changed or deleted.
import { describeRejection } from '../execution/wait-causes.ts';
import { rejectionOf } from '../kubernetes/dry-runs.ts';
import { API_SERVICE, CRD, groupOf, resourceName } from '../kubernetes/kinds.ts';
import { conditionsOf, field, textAt, type KubeObject } from '../kubernetes/object.ts';
import {
  failClosedWebhooks,
  intercepts,
  operationsToRemove,
  type Webhook,
} from '../kubernetes/webhooks.ts';
import { podSpecOf } from '../kubernetes/workloads.ts';
import { describe } from '../resource.ts';
import { formatDuration } from '../duration.ts';
import { listOf } from '../text.ts';
import type { Draft } from './draft.ts';
import type { Environment } from './environment.ts';
import { backendsOf } from './evidence/hosted.ts';
import { isAbandoned } from './evidence/class-users.ts';
import { deletion, edition, type Edit, type Need } from './task.ts';

export const NAME_LABEL = 'kubernetes.io/metadata.name';

function blocker(cause: string, reason: string, transient: boolean, leaks: string[] = []): Need {
  return { kind: 'remove-blocker', cause, reason, leaks, transient };
}

/** `trouble` says why the webhook is dead, if it is. */
export function troubleWith({ name, clientConfig, matchConditions }: Webhook, env: Environment) {
  const { service } = clientConfig;
  const abandoned = !!service && !matchConditions?.length && isAbandoned(service, env);
  const reply = env.inventory.webhookReplies.find(
    (candidate) => candidate.webhook === name && candidate.outcome === 'unreachable',
  );
  const trouble = abandoned
    ? `nothing is behind its Service ${service.namespace}/${service.name}`
    : reply?.message;
  return { abandoned, trouble };
}

export function isInTheWay(webhook: Webhook, object: KubeObject, { inventory }: Environment) {
  return operationsToRemove(object).some((operation) =>
    intercepts(webhook, object, inventory, operation),
  );
}

/** `toDelete` is every object that the plan removes, by a step or with its namespace. */
export function planDeadWebhooks(draft: Draft, toDelete: KubeObject[]): void {
  const { env } = draft;
  for (const webhook of failClosedWebhooks(env.inventory)) {
    const { configuration, name } = webhook;
    const { abandoned, trouble } = troubleWith(webhook, env);
    if (!trouble) continue;
    const blocked = toDelete.filter((object) => isInTheWay(webhook, object, env));
    if (blocked.length === 0) continue;

    const reason = `The webhook ${name} blocks ${listOf(blocked.map(describe))}, and is dead: ${trouble}.`;
    const own = draft.taskOf(configuration);
    if (own && abandoned) {
      Object.assign(own, { phase: 'unblock', reason });
      continue;
    }
    const edit = exemption(webhook, blocked);
    const task = edition(
      `exempt:${configuration.uid}:${name}`,
      configuration,
      'unblock',
      reason,
      edit,
    );
    const cause = `webhook:${configuration.name}/${name}`;
    if (!own)
      task.needs = blocker(
        cause,
        `${reason} ${edit.change} That is undone when the teardown ends.`,
        !abandoned,
      );
    draft.graph.add(task);
  }
}

/** The smallest change that unblocks: everyone else's requests still meet the webhook. */
function exemption(webhook: Webhook, blocked: KubeObject[]): Edit {
  const at = `/webhooks/${webhook.index}`;
  const isIt = { op: 'test' as const, path: `${at}/name`, value: webhook.name };
  const names = blocked.map(({ type, name, namespace }) =>
    type === 'Namespace' ? name : namespace,
  );
  const namespaces = [...new Set(names.filter((name) => name !== undefined))].sort();
  // No namespace selector can exempt a cluster-scoped object.
  if (names.includes(undefined)) return failOpen(webhook);
  const term = { key: NAME_LABEL, operator: 'NotIn', values: namespaces };
  const path = `${at}/namespaceSelector/matchExpressions`;
  const hasTerms = webhook.namespaceSelector?.matchExpressions !== undefined;
  return {
    patch: [
      isIt,
      hasTerms ? { op: 'add', path: `${path}/-`, value: term } : { op: 'add', path, value: [term] },
    ],
    change: `Exempt the namespace ${listOf(namespaces, 20)} from the webhook ${webhook.name}.`,
    undo: { type: 'webhook-exemption', webhook: webhook.name, namespaces },
    temporary: true,
  };
}

export function failOpen({ index, name }: Webhook): Edit {
  return {
    patch: [
      { op: 'test', path: `/webhooks/${index}/name`, value: name },
      { op: 'add', path: `/webhooks/${index}/failurePolicy`, value: 'Ignore' },
    ],
    change: `Set failurePolicy to Ignore on the webhook ${name}.`,
    undo: { type: 'webhook-policy', webhook: name },
    temporary: true,
  };
}

/** An API that does not answer hides objects, and keeps every namespace from finishing. */
export function planBrokenApis(draft: Draft): void {
  const { env } = draft;
  const { inventory } = env;
  const namespacesGo = !env.spec.deleteCluster && env.namespaces.length > 0;
  for (const gap of inventory.gaps) {
    const cause = gap.cause === 'forbidden' ? undefined : causeOf(gap.what, draft);
    if (!gap.inScope || !namespacesGo || gap.cause === 'forbidden') {
      draft.notChecked.push(`${gap.what} could not be listed: ${gap.message}`);
    } else if (cause?.type === API_SERVICE) {
      planStaleApiService(cause, draft);
    } else if (cause?.body) {
      planDeadConversion(cause, gap.message, draft);
    } else {
      draft.refusals.push({
        reason: `${gap.what} cannot be listed, and the cause cannot be read: ${gap.message}`,
      });
    }
  }
  // One that still answers would go stale, for the whole cluster, as its backend goes.
  for (const api of env.removesEverything ? inventory.ofType(API_SERVICE) : []) {
    const [backend] = backendsOf(api);
    const service = backend && inventory.find('Service', backend.namespace, backend.name);
    if (!service || !draft.mayGo(service) || env.has(api) || draft.taskOf(api)) continue;
    const reason = `${describe(api)} is served by ${describe(service)}. Once that is gone, no namespace in the cluster could finish deleting.`;
    draft.graph.add({
      ...deletion(api, 'unhook', reason),
      needs: blocker(`apiservice:${api.name}`, reason, false),
    });
  }
}

function causeOf(what: string, { env: { inventory } }: Draft): KubeObject | undefined {
  if (what.includes('/'))
    return inventory.find(API_SERVICE, undefined, `${what.split('/')[1]}.${groupOf(what)}`);
  const kind = inventory.kinds.find(({ type }) => type === what);
  return kind && inventory.find(CRD, undefined, resourceName(kind));
}

function planStaleApiService(api: KubeObject, draft: Draft): void {
  const available = conditionsOf(api).find(({ type }) => type === 'Available');
  const reason = `${describe(api)} does not answer (${available?.message ?? 'no status yet'}), so no namespace can be shown to be empty or finish deleting.`;
  if (draft.mayGo(api)) {
    draft.remove(api, 'unhook', reason).reason = reason;
    return;
  }
  const leaks = [
    `Anything that ${api.name} stores for the environment cannot be listed, so is unknown.`,
  ];
  const asked = `${reason} Approving deletes the APIService; its manifest is kept in the snapshot.`;
  const needs = blocker(
    `apiservice:${api.name}`,
    asked,
    available?.reason !== 'ServiceNotFound',
    leaks,
  );
  draft.graph.add({ ...deletion(api, 'unhook', reason), needs });
}

function planDeadConversion(crd: KubeObject, message: string, draft: Draft): void {
  const reason = `The conversion webhook of ${describe(crd)} is dead, so its objects cannot be listed or deleted: ${message}`;
  const conversion = (value: unknown) => [{ op: 'add' as const, path: '/spec/conversion', value }];
  const task = edition(`convert:${crd.uid}`, crd, 'unblock', reason, {
    patch: conversion({ strategy: 'None' }),
    change: 'Set its conversion strategy to None.',
    undo: {
      type: 'patch',
      patch: [
        { op: 'test', path: '/spec/conversion/strategy', value: 'None' },
        ...conversion(field(crd, 'spec.conversion')),
      ],
    },
    temporary: true,
  });
  // Asked even for the environment's own CRD: others may have instances that cannot be listed.
  const asked = `${reason} Approving turns conversion off until the teardown ends; meanwhile every client reads these objects unconverted.`;
  draft.graph.add({ ...task, needs: blocker(`conversion:${crd.name}`, asked, true) });
}

/** A pod whose node never confirms its end holds its claims and its namespace for good. */
export function planStuckPods(draft: Draft): void {
  const { inventory, finalizerTimeoutMs } = draft.env;
  for (const pod of inventory.ofType('Pod')) {
    // A pod's deletionTimestamp is the end of its grace period.
    const overdueMs = inventory.now - Date.parse(pod.deletedAt ?? '');
    if (!draft.mayGo(pod) || pod.finalizers.length > 0 || !(overdueMs > finalizerTimeoutMs))
      continue;
    const holdsDisk = podSpecOf(pod).volumes?.some((volume) => volume.persistentVolumeClaim);
    if (draft.env.spec.deleteCluster && !holdsDisk) continue;
    const node = textAt(pod, 'spec.nodeName') ?? 'unknown';
    const rejection = rejectionOf(pod, inventory);
    const reason = rejection
      ? `The node ${node} cannot confirm that its pod has stopped. ${describeRejection(rejection)}. The same rejection would block a forced deletion.`
      : `The node ${node} has not confirmed, ${formatDuration(finalizerTimeoutMs)} past the grace period, that its pods have stopped. Their claims and namespace wait for them.`;
    draft.graph.add({
      ...deletion(pod, 'unblock', reason),
      id: `force-delete:${pod.uid}`,
      work: { type: 'force-delete', object: pod },
      needs: {
        kind: 'force-delete',
        cause: `node:${node}`,
        reason,
        leaks: [`The containers may go on running on ${node}, with their volumes attached.`],
      },
    });
  }
}
