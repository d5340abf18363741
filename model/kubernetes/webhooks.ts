import { matchesSelector, type LabelSelector } from '../selector.ts';
import type { Inventory } from './inventory.ts';
import { WEBHOOK_TYPES, type ApiKind } from './kinds.ts';
import { listAt, type KubeObject } from './object.ts';

export interface ServiceRef {
  namespace: string;
  name: string;
}

export interface AdmissionRule {
  operations?: string[];
  apiGroups?: string[];
  resources?: string[];
  /** Only a policy's rules have these. */
  resourceNames?: string[];
  scope?: string;
}

/** Which requests a webhook or a policy applies to. */
export interface RequestFilter {
  rules?: AdmissionRule[];
  namespaceSelector?: LabelSelector;
  objectSelector?: LabelSelector;
}

export interface Webhook extends RequestFilter {
  configuration: KubeObject;
  index: number;
  name: string;
  failurePolicy?: string;
  clientConfig: { service?: ServiceRef & { path?: string }; url?: string; caBundle?: string };
  matchConditions?: unknown[];
}

export function webhooksOf(configuration: KubeObject): Webhook[] {
  return listAt<Webhook>(configuration, 'webhooks').map((webhook, index) => ({
    ...webhook,
    configuration,
    index,
  }));
}

/** The webhooks that stop a request when they cannot be reached. */
export function failClosedWebhooks(inventory: Inventory): Webhook[] {
  return inventory
    .ofType(...WEBHOOK_TYPES)
    .flatMap(webhooksOf)
    .filter(({ failurePolicy }) => failurePolicy !== 'Ignore');
}

export function coversKind(webhook: RequestFilter, kind: ApiKind, operation?: string): boolean {
  const has = (list: string[] = [], ...wanted: string[]) =>
    list.some((item) => item === '*' || wanted.includes(item));
  return (
    kind.group !== 'admissionregistration.k8s.io' &&
    (webhook.rules ?? []).some(
      ({ operations, apiGroups, resources, scope = '*' }) =>
        (!operation || has(operations, operation)) &&
        has(apiGroups, kind.group) &&
        has(resources, kind.plural, '*/*', `${kind.plural}/*`) &&
        has([scope], kind.namespaced ? 'Namespaced' : 'Cluster'),
    )
  );
}

/** Whether the API server would call it about this object, leaving `matchConditions` aside. */
export function intercepts(
  webhook: RequestFilter,
  object: KubeObject,
  inventory: Inventory,
  operation?: string,
): boolean {
  if (!coversKind(webhook, object, operation)) return false;
  const namespace = object.namespace
    ? inventory.find('Namespace', undefined, object.namespace)
    : object.type === 'Namespace' && object;
  return (
    matchesSelector(object.labels, webhook.objectSelector ?? {}) &&
    (!namespace || matchesSelector(namespace.labels, webhook.namespaceSelector ?? {}))
  );
}

/** The requests that an object's removal still needs: its delete, and each finalizer's update. */
export function operationsToRemove(object: KubeObject): ('DELETE' | 'UPDATE')[] {
  return [
    ...(object.deletedAt ? [] : (['DELETE'] as const)),
    ...(object.finalizers.length > 0 ? (['UPDATE'] as const) : []),
  ];
}

/** Reads the API server's wording for a webhook that failed, or that said no. */
export function readWebhookError(message: string) {
  const [, unreachable] = /failed calling webhook "([^"]+)"/.exec(message) ?? [];
  if (unreachable) return { webhook: unreachable, outcome: 'unreachable' as const };
  const [, denied] = /admission webhook "([^"]+)" denied the request/.exec(message) ?? [];
  return denied ? { webhook: denied, outcome: 'denied' as const } : undefined;
}
