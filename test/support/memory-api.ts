// One teardown's listings, made by the real code over an API server that is only an array.
// Unlike the planner's other tests, it shows what each listing leaves out.
import { KubeError } from '../../activities/kubernetes/api.ts';
import { listCluster } from '../../activities/kubernetes/list-cluster.ts';
import { Approvals } from '../../model/execution/approvals.ts';
import { historyOf } from '../../model/execution/history.ts';
import { Ledger } from '../../model/execution/ledger.ts';
import { journalChanges } from '../../model/execution/observation.ts';
import { decideKept } from '../../model/planning/keeping.ts';
import { buildPlan } from '../../model/planning/planner.ts';
import { identify } from '../../model/resource.ts';
import { Spec } from '../../model/spec.ts';
import { outcomeOf, withNamespaces } from './evidence.ts';
import { ago, NOW, objectOf, uidOf } from './planning.ts';

const COLLECTION = /^\/apis?\/(v1|[^/]+\/[^/]+)(?:\/namespaces\/([^/]+))?\/([^/]+)$/;
const NAMESPACE = /^\/api\/v1\/namespaces\/([^/]+)$/;

function discovery(kinds) {
  const items = [...Map.groupBy(kinds, ({ apiVersion }) => apiVersion)].map(([apiVersion, all]) => {
    const resources = all.map(({ plural, namespaced, kind }) => ({
      resource: plural,
      scope: namespaced ? 'Namespaced' : 'Cluster',
      verbs: ['list', 'delete'],
      responseKind: { kind },
    }));
    const version = apiVersion.split('/').at(-1);
    return { metadata: { name: all[0].group }, versions: [{ version, resources }] };
  });
  return { items };
}

/** `onRequest` sees each path, and may throw. */
export function memoryApi(manifests, onRequest) {
  const stored = manifests.map((plain) => ({
    ...objectOf(plain),
    item: {
      ...plain,
      metadata: { creationTimestamp: ago(9999), ...plain.metadata, uid: uidOf(plain) },
    },
  }));
  const kinds = [...new Map(stored.map((object) => [object.type, object])).values()];
  const call = async (path: string) => {
    if (path === '/api' || path === '/apis')
      return discovery(kinds.filter(({ group }) => (group === '') === (path === '/api')));
    onRequest?.(path);
    const [, name] = NAMESPACE.exec(path) ?? [];
    if (name) {
      const found = stored.find((each) => each.type === 'Namespace' && each.name === name);
      if (!found) throw new KubeError(404, 'not found');
      return found.item;
    }
    const [, apiVersion, namespace, plural] = COLLECTION.exec(path);
    const items = stored
      .filter((each) => each.apiVersion === apiVersion && each.plural === plural)
      .filter((each) => !namespace || each.namespace === namespace);
    return { items: items.map(({ item }) => item) };
  };
  return { now: NOW, server: 'memory', call };
}

/** Each call of the result lists and plans once. With `write`, its deletes are journalled as sent. */
export function teardownOverMemory(spec = {}) {
  const parsed = Spec.parse({ name: 'pr-1', cluster: 'preview', ...spec });
  const ledger = new Ledger([{ at: NOW }]);
  const config = { protectedNamespaces: [], controllers: [] };
  const policy = { config, cluster: { protectedNamespaces: [] } };
  let scope;
  return async (manifests, { onRequest, write, asked = [], api } = {}) => {
    const approvals = new Approvals(asked);
    api ??= memoryApi(withNamespaces(manifests), onRequest);
    const env = await listCluster(api, parsed, policy, {
      scope,
      history: historyOf(ledger, approvals),
      requestedAt: new Date().toISOString(),
    });
    scope = env.scope;
    const plan = buildPlan(env, decideKept(env), [], ledger.deletions);
    const none = new Set();
    const seen = { env, plan, findings: [], volumes: [], alive: none, absent: none };
    ledger.apply(journalChanges(seen, ledger, NOW) ?? { at: NOW });
    const outcome = outcomeOf({ env, plan, ledger, approvals, clock: NOW, giveUpMs: 3_600_000 });
    const acts = outcome.actions.map(({ id, task }) => ({
      id,
      type: 'delete',
      target: identify(task.target),
    }));
    if (write) ledger.apply({ at: NOW, acts });
    return outcome;
  };
}
