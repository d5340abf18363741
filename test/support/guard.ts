// The guard's cache, filled from plain manifests.
import { reviewOfDeleting } from '../../infra/lab/guard.ts';
import { deployment, manifest, namespace, rbac } from '../../infra/lab/manifests.ts';
import { Catalogue } from '../../model/controllers/finalizers.ts';
import { GuardCache, toCached } from '../../model/guard/cache.ts';
import { judge } from '../../model/guard/judge.ts';
import { deletionIn, Review } from '../../model/guard/review.ts';
import { resourceName } from '../../model/kubernetes/kinds.ts';
import { custom, NOW, objectOf } from './planning.ts';

export const CLEANUP = 'example.com/cleanup';
export const WIDGETS = {
  apiGroups: ['example.com'],
  resources: ['widgets'],
  verbs: ['list', 'patch'],
};
export const widget = (path, metadata = {}) =>
  custom('Widget', path, { finalizers: [CLEANUP], ...metadata });

export function bound(path: string, account: string, rules: object[]) {
  const kind = path.includes('/') ? 'Role' : 'ClusterRole';
  const [home, name] = account.split('/');
  return {
    role: rbac(kind, path, { rules }),
    binding: rbac(`${kind}Binding`, path, {
      roleRef: { kind, name: path.split('/').at(-1) },
      subjects: [{ kind: 'ServiceAccount', namespace: home, name }],
    }),
  };
}

/** A running operator's parts. With `local`, its rights end at its own namespace. */
export function operator(
  path: string,
  {
    rules = [WIDGETS],
    local = false,
    image = path,
    replicas = 1,
    ready = replicas,
    metadata = {},
  } = {},
) {
  const [home, name] = path.split('/');
  const plain = deployment(path, metadata, { serviceAccountName: name, containers: [{ image }] });
  return {
    home: namespace(home),
    account: manifest('v1', 'ServiceAccount', path),
    ...bound(local ? path : `${home}-${name}`, path, rules),
    workload: { ...plain, spec: { ...plain.spec, replicas }, status: { readyReplicas: ready } },
  };
}

export const deletionOf = (target, request = {}) =>
  deletionIn(Review.parse(reviewOfDeleting(target, request)));

/** Each argument is a manifest, or a record of them such as `operator` gives. */
export function cacheOf(...things) {
  const cache = new GuardCache(new Catalogue());
  cache.undiscovered = undefined;
  const kept = new Map();
  const set = (plain, present = true) => {
    const object = objectOf(plain);
    const key = `${object.type}/${object.namespace}/${object.name}`;
    const after = present ? toCached(object) : undefined;
    cache.kinds.set(resourceName(object), object);
    cache.update(object, kept.get(key), after);
    kept.set(key, after);
  };
  for (const plain of things.flatMap((thing) => (thing.kind ? thing : Object.values(thing))))
    set(plain);
  const verdict = (target, request?) => judge(deletionOf(target, request), cache, NOW);
  return {
    cache,
    set,
    remove: (plain) => set(plain, false),
    verdict,
    outcome: (target, request?) => verdict(target, request).outcome,
    text: (target) => verdict(target).sentences.join(' '),
  };
}
