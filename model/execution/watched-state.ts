// What a shared watch keeps of an object. A change to anything else, such as a label, wakes nobody.
import { API_SERVICE, CRD, SERVER_TYPES, WEBHOOK_TYPES } from '../kubernetes/kinds.ts';
import { conditionsOf, field, listAt, type KubeObject } from '../kubernetes/object.ts';
import { webhooksOf, type Webhook } from '../kubernetes/webhooks.ts';
import { accountOf, ailmentOf, aliasesOf } from '../kubernetes/workloads.ts';
import { NAME_LABEL } from '../planning/blockers.ts';

export const ENDPOINT_SLICE = 'EndpointSlice.discovery.k8s.io';

export interface WatchedState {
  /** The keys under which a wake condition finds it. */
  keys: string[];
  state: string;
}

interface Named {
  namespace?: string;
  name: string;
}

export const KEYS = {
  name: ({ namespace = '', name }: Named) => `name:${namespace}/${name}`,
  alias: (alias: string) => `alias:${alias}`,
  account: (account: string) => `account:${account}`,
  /** An EndpointSlice has this while it gives the Service a ready endpoint. */
  serves: ({ namespace, name }: Named) => `serves:${namespace}/${name}`,
  exempts: (configuration: Named, namespace: string) =>
    `exempts:${configuration.name}/${namespace}`,
};

export function needsBody({ type }: KubeObject): boolean {
  return [...SERVER_TYPES, ...WEBHOOK_TYPES, API_SERVICE, CRD, 'Service'].includes(type);
}

export function watchedStateOf(object: KubeObject): WatchedState {
  const { keys = [], state } = object.body ? fromBody(object) : {};
  return {
    keys: [KEYS.name(object), ...keys],
    state: JSON.stringify([object.uid, !!object.deletedAt, object.finalizers, state]),
  };
}

/** The state of all the objects that have one key. */
export function joinStates(states: string[]): string {
  return states.toSorted().join('\n');
}

function fromBody(object: KubeObject): { keys?: string[]; state?: unknown } {
  const { type, namespace, labels } = object;
  if (SERVER_TYPES.includes(type)) {
    const keys = [...aliasesOf(object).map(KEYS.alias), KEYS.account(accountOf(object))];
    return { keys, state: ailmentOf(object) };
  }
  if (WEBHOOK_TYPES.includes(type)) {
    const webhooks = webhooksOf(object).map(withExemptionsApart);
    const exempt = webhooks.flatMap(({ namespaces }) => namespaces);
    return {
      keys: exempt.map((name) => KEYS.exempts(object, name)),
      state: webhooks.map(({ rest }) => rest),
    };
  }
  if (type === ENDPOINT_SLICE) {
    const name = labels['kubernetes.io/service-name'];
    // Kubernetes counts an endpoint that does not say as ready.
    const ready = listAt<{ conditions?: { ready?: boolean } }>(object, 'endpoints').some(
      ({ conditions }) => conditions?.ready !== false,
    );
    return { keys: name && ready ? [KEYS.serves({ namespace, name })] : [] };
  }
  if (type === API_SERVICE)
    return { state: conditionsOf(object).find((each) => each.type === 'Available')?.status };
  if (type === CRD) return { state: field(object, 'spec.conversion') };
  return type === 'Service' ? { state: field(object, 'spec') } : {};
}

/** Each approved teardown exempts its own namespace, and that is no news to all the others. */
function withExemptionsApart(whole: Webhook) {
  const { configuration: _, namespaceSelector, ...webhook } = whole;
  const { matchLabels, matchExpressions = [] } = namespaceSelector ?? {};
  const exemptions = matchExpressions.filter(
    ({ key, operator }) => key === NAME_LABEL && operator === 'NotIn',
  );
  return {
    namespaces: exemptions.flatMap(({ values = [] }) => values),
    rest: [webhook, matchLabels, matchExpressions.filter((term) => !exemptions.includes(term))],
  };
}
