// Whether a deletion would remove a controller that objects still need. It reads only the cache.
import { CRD, resourceName, SERVER_TYPES } from '../kubernetes/kinds.ts';
import type { KubeObject } from '../kubernetes/object.ts';
import { allowsUpdate } from '../kubernetes/rbac.ts';
import { describe } from '../resource.ts';
import type { Gap, GuardCache } from './cache.ts';
import { keyOf } from './controller-index.ts';
import { judgeDefinition } from './definitions.ts';
import { allowsDelete } from './exemptions.ts';
import type { Entry } from './object-index.ts';
import { removalOf, type Removal } from './removal.ts';
import type { Deletion } from './review.ts';
import { effectsOf, type Effect } from './stranded.ts';
import { ALLOWED, MOST_NAMED, namesOf, refusal, unsure, type Verdict } from './verdict.ts';

const CONTROL_PLANE = [
  'system:kube-controller-manager',
  'system:serviceaccount:kube-system:namespace-controller',
  'system:serviceaccount:kube-system:generic-garbage-collector',
];
const HOOK_ANNOTATIONS = ['helm.sh/hook', 'argocd.argoproj.io/hook'];
/** A refusal counts its objects in this many namespaces, and then says "at least". */
const MOST_COUNTED = 20;

export function judge(deletion: Deletion, cache: GuardCache, now: number): Verdict {
  const { target } = deletion;
  if (isExempt(deletion, cache)) return ALLOWED;
  const isDefinition = target.type === CRD;
  const gap = isDefinition ? cache.undiscovered : cache.controllerGap;
  if (gap) return unsureAbout(target, gap);
  const verdict = (isDefinition ? judgeDefinition : judgePart)(target, cache, now);
  const doubt = verdict.outcome === 'refused' && whyNotToRefuse(deletion, cache);
  return doubt ? unsure(target, doubt) : verdict;
}

/** In a Terminating namespace, this covers the namespace controller under any name. */
function isExempt({ target, user, planning }: Deletion, cache: GuardCache): boolean {
  return (
    allowsDelete(target) ||
    CONTROL_PLANE.includes(user) ||
    cache.controllers.isTerminating(target) ||
    planning
  );
}

/** Why the request may be the garbage collector's, or a part of a rollout. */
function whyNotToRefuse(
  { target, byUid, orphans }: Deletion,
  cache: GuardCache,
): string | undefined {
  const isAlwaysByUid = ['Namespace', CRD].includes(target.type);
  // A controller manager can sign in under any name, but collects nothing while an owner stands.
  const isCollectable = !isAlwaysByUid || !target.owners.some((owner) => cache.stands(owner));
  if (byUid && target.owners.length > 0 && isCollectable)
    return 'It has an owner, so this may be the garbage collector.';
  if (orphans && SERVER_TYPES.includes(target.type))
    return 'Its pods go on running, so create it again soon.';
  const isHook = HOOK_ANNOTATIONS.some((key) => target.annotations[key]);
  return isHook && !['Namespace', CRD].includes(target.type)
    ? 'It is a hook, which each upgrade deletes and creates again.'
    : undefined;
}

function judgePart(target: KubeObject, cache: GuardCache, now: number): Verdict {
  const removal = removalOf(target, cache.controllers);
  const verdict = judgeRemoval(target, removal, cache, now);
  const hidden = verdict.outcome !== 'refused' && gapWithinReach(removal, cache);
  return hidden ? { ...verdict, ...unsureAbout(target, hidden) } : verdict;
}

function judgeRemoval(
  target: KubeObject,
  removal: Removal,
  cache: GuardCache,
  now: number,
): Verdict {
  const stranded: (Effect & { outcome: 'stranded' })[] = [];
  let doubt: Verdict | undefined;
  let reliesOn: KubeObject | undefined;
  for (const effect of effectsOf(target, removal, cache)) {
    const gap = cache.gaps.get(resourceName(effect.kind));
    if (gap) {
      doubt ??= unsureAbout(target, gap);
    } else if (effect.outcome === 'stranded') {
      if (stranded.push(effect) === MOST_COUNTED) break;
    } else if (effect.outcome === 'unsure') {
      doubt ??= unsure(target, carrying([effect]).sentence, effect.why);
    } else if (effect.outcome === 'taken-over') {
      reliesOn = effect.spare;
      doubt ??= unsure(
        target,
        carrying([effect]).sentence,
        `That is left to ${describe(effect.spare)}.`,
      );
    } else {
      reliesOn ??= effect.controller;
    }
  }
  const [first] = stranded;
  if (!first) return { ...(doubt ?? ALLOWED), reliesOn };
  const { sentence, named } = carrying(
    stranded.filter(
      ({ finalizer, controller }) =>
        finalizer === first.finalizer && controller === first.controller,
    ),
    stranded.length < MOST_COUNTED,
  );
  const controller = describe(first.controller);
  const why =
    keyOf(first.controller) === keyOf(target)
      ? 'it is a controller with finalizers left to remove'
      : `${controller} needs it to remove its finalizers`;
  return { ...refusal(target, why, sentence, named, now), reliesOn: first.controller };
}

/** Of effects that share a finalizer. */
function carrying(effects: Effect[], complete = true): { sentence: string; named: Entry[] } {
  const total = effects.reduce((sum, { objects }) => sum + objects.size, 0);
  const named = effects
    .values()
    .flatMap(({ objects }) => objects)
    .take(MOST_NAMED)
    .toArray();
  const verb = total === 1 ? 'carries' : 'carry';
  const sentence = `${namesOf(named, total, complete)} still ${verb} the finalizer ${effects[0]?.finalizer}.`;
  return { sentence, named };
}

function unsureAbout(target: KubeObject, { reason, loading }: Gap): Verdict {
  return { ...unsure(target, reason), provisional: loading };
}

/** A kind that cannot be seen, and that the accounts concerned may update. */
function gapWithinReach({ accounts }: Removal, { gaps, controllers }: GuardCache): Gap | undefined {
  if (gaps.size === 0) return undefined;
  const grants = accounts.flatMap((account) => controllers.grantsTo(account));
  const reached = [...gaps].flatMap(([name, gap]) => {
    const [plural = '', ...group] = name.split('.');
    const kind = { plural, group: group.join('.') };
    return grants.some((grant) => allowsUpdate(grant, { ...kind, namespace: grant.namespace }))
      ? gap
      : [];
  });
  return reached.find(({ loading }) => loading) ?? reached[0];
}
