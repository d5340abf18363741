// Deleting a CRD deletes every instance of it, in every namespace.
import { helmReleaseOf, toObject, type KubeObject } from '../kubernetes/object.ts';
import type { GuardCache } from './cache.ts';
import { likeliestControllers } from './candidates.ts';
import type { Entry } from './object-index.ts';
import { identifyIn } from './stranded.ts';
import { ALLOWED, MOST_NAMED, namesOf, refusal, unsure, type Verdict } from './verdict.ts';

/** An instance beside the controller, with no finalizer, is taken to be part of the installation. */
export function judgeDefinition(crd: KubeObject, cache: GuardCache, now: number): Verdict {
  const kind = cache.kinds.get(crd.name);
  const gap = cache.gaps.get(crd.name);
  if (gap) return { ...unsure(crd, gap.reason), provisional: gap.loading };
  if (!kind) return ALLOWED;

  const release = helmReleaseOf(crd)?.namespace;
  const sample = toObject(kind, { metadata: { name: '' } }, false);
  const controllers = likeliestControllers(
    identifyIn(cache, sample, ''),
    sample,
    '',
    cache.controllers,
  );
  const homes = new Set([release, ...controllers.map(({ namespace }) => namespace)]);
  const counts = ({ namespace, finalizers }: Entry) =>
    finalizers.length > 0 || !namespace || !homes.has(namespace);

  const instances = cache.objects.ofType(kind.type);
  const named = instances.values().filter(counts).take(MOST_NAMED).toArray();
  if (instances.size === 0) return ALLOWED;
  const shown = named.length > 0 ? named : instances.values().take(MOST_NAMED).toArray();
  const evidence = `Deleting it would also delete ${namesOf(shown, instances.size)}.`;
  return named.length > 0
    ? refusal(crd, 'it has instances', evidence, named, now)
    : unsure(crd, evidence);
}
