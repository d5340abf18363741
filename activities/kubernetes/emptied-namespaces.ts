// The namespace controller lists every kind before it lets a namespace go. Where this worker saw it
// do so, listing hundreds of unused kinds there once more would prove nothing new.
import { LRUCache } from 'lru-cache';
import type { ApiKind } from '../../model/kubernetes/kinds.ts';
import { conditionsOf, toObject, type Manifest } from '../../model/kubernetes/object.ts';
import type { Environment } from '../../model/planning/environment.ts';
import { kindsFound } from '../../model/planning/listings.ts';
import { NAMESPACES } from './paths.ts';

/** All are False once it has found nothing. A namespace that a person forced lacks one, or has it True. */
const PROBLEMS = [
  'NamespaceDeletionDiscoveryFailure',
  'NamespaceDeletionGroupVersionParsingFailure',
  'NamespaceDeletionContentFailure',
  'NamespaceContentRemaining',
  'NamespaceFinalizersRemaining',
];

const emptied = new LRUCache<string, true>({ max: 10_000, ttl: 30_000 });

/** Takes the namespace as a watch gave it when it was deleted. */
export function noteDeletedNamespace(manifest: Manifest): void {
  const namespace = toObject(NAMESPACES, manifest, true);
  const denied = conditionsOf(namespace).filter(({ status }) => status === 'False');
  if (PROBLEMS.every((problem) => denied.some(({ type }) => type === problem)))
    emptied.set(namespace.uid, true);
}

/** Whether a kind must be listed in the environment's namespaces. */
export function mayHaveContents({ names, scope, inventory, history }: Environment) {
  const wasEmptied = (name: string) =>
    !inventory.namespaceOf({ namespace: name }) &&
    scope.namespaces.some((planned) => planned.name === name && emptied.has(planned.uid ?? ''));
  if (![...names].every(wasEmptied)) return () => true;
  // What was there is still looked for. So are pods, which the conditions do not always count.
  const known = kindsFound(history);
  return ({ kind }: ApiKind) => kind === 'Pod' || known.has(kind);
}
