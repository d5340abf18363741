// Gives the releases' pre-delete and post-delete hooks their steps.
import { hookTarget, isFinished, type Hook } from '../hooks/hook.ts';
import type { KubeObject } from '../kubernetes/object.ts';
import type { Draft } from '../planning/draft.ts';
import type { Environment } from '../planning/environment.ts';
import { planHook, skipNeed } from '../planning/hooks.ts';
import { describe } from '../resource.ts';
import { count, listOf } from '../text.ts';
import { leaveHooksToFlux } from './flux.ts';
import { hookObjects, runsPods, type HookObject } from './hook-object.ts';
import { isLeftInPlace, namesakeOf, unsafeHooks, type HookSet } from './hook-safety.ts';
import {
  deleteHooksIn,
  isReleaseRecord,
  parseRecordName,
  revisionOf,
  type HookEvent,
} from './record.ts';
import { releasesOf, type Release } from './releases.ts';

export interface ChartRun {
  type: 'helm';
  object: HookObject;
  /** The object of its name that the listing found, and whether that is good enough as it is. */
  namesake?: { object: KubeObject; staysInPlace: boolean };
  /** What the earlier hooks of its event made, and `hook-succeeded` now deletes. Only the last has any. */
  toCleanUp?: KubeObject[];
}

const EVENTS: HookEvent[] = ['pre-delete', 'post-delete'];
/** What Helm waits for each hook, unless it is told otherwise. */
const LEAST_TIMEOUT_MS = 300_000;
const MOST_REASONS = 8;

/** Call it once every deletion has its step. */
export function planChartHooks(draft: Draft): void {
  const { env } = draft;
  if (env.spec.deleteCluster && env.spec.helmHooks !== false && env.members.some(isReleaseRecord))
    draft.caveats.push('Helm releases go with the cluster, and their delete hooks are not run.');
  for (const release of releasesOf(env)) {
    const hooks = deleteHooksIn(release.reading);
    if (hooks.length === 0 || leaveHooksToFlux(release, draft)) continue;
    const sets = EVENTS.map((event) => ({
      release,
      event,
      hooks: hookObjects(hooks, event, release.namespace),
      draft,
    }));
    if (mayRunHooks(release, sets, draft)) planRelease(sets);
  }
}

function mayRunHooks(release: Release, sets: HookSet[], draft: Draft): boolean {
  const { env } = draft;
  const { record, key, objects } = release;
  if (!record || hasLostNewerRecord(record, env)) return false;
  const home = env.inventory.namespaceOf(release);
  const cause = [
    env.spec.helmHooks === false && 'the spec turns them off',
    (!home || home.deletedAt) && 'its namespace is already being deleted, and takes no new objects',
    !draft.mayGo(record) && `its record, ${describe(record)}, is kept`,
  ].find(Boolean);
  if (!cause) return true;
  const isUntouched = !draft.mayGo(record) && !objects.some((object) => draft.mayGo(object));
  // Unwind's own deletion of the namespace comes after the hooks, and so misses none.
  const missed = sets
    .flatMap((set) => [...targetsOf(set)])
    .filter(([, { uid }]) => !isFinished(env.history.hooks.get(uid)))
    .sort(([a], [b]) => Number(runsPods(b)) - Number(runsPods(a)))
    .map(([, target]) => describe(target));
  if (!isUntouched && missed.length > 0)
    draft.caveats.push(
      `What the delete hooks of the Helm release ${key} would clean up: they are not run, because ${cause}. That leaves out ${listOf([...new Set(missed)])}.`,
    );
  return false;
}

/** Once the newest record has been deleted, an older revision's hooks must not take its place. */
function hasLostNewerRecord(record: KubeObject, { history }: Environment): boolean {
  return history.toDelete.values().some((earlier) => {
    const newer = earlier.namespace === record.namespace && parseRecordName(earlier);
    return newer && newer.name === record.labels.name && newer.revision > revisionOf(record);
  });
}

/** One approval covers all of a release's hooks that cannot be run. */
function planRelease(sets: HookSet[]): void {
  const unsafe = sets.flatMap(planSet).filter(({ hook }) => hook.cannotRun);
  const reasons = unsafe.map(({ hook }) => `${describe(hook.target)}: ${hook.cannotRun}`);
  const more = reasons.length - MOST_REASONS;
  for (const { task, hook } of unsafe) {
    const why = [
      `The Helm release ${task.release} has ${count(unsafe.length, 'delete hook')} that cannot be run safely.`,
      ...reasons.slice(0, MOST_REASONS),
      ...(more > 0 ? [`(And ${more} more.)`] : []),
    ].join(' ');
    task.needs = { ...skipNeed(hook, why), cause: `helm:${task.release}`, gate: true };
  }
}

function planSet(set: HookSet) {
  const { release, event, hooks: objects, draft } = set;
  const { env, graph } = draft;
  const unsafe = unsafeHooks(set);
  const last = objects.findLast((object) => !unsafe.has(object));
  const targets = targetsOf(set);
  const planned = [...targets].flatMap(([object, target]) => {
    const there = namesakeOf(object, draft);
    const run: ChartRun = {
      type: 'helm',
      object,
      namesake: there && { object: there, staysInPlace: isLeftInPlace(object, there) },
      toCleanUp: object === last ? toCleanUp(targets, env) : undefined,
    };
    const cannotRun = unsafe.get(object);
    const hook: Hook = {
      target,
      when: event,
      reason: `A ${event} hook of the Helm release ${release.key}, with weight ${object.weight}.${cannotRun ? '' : effectOf(object)}`,
      // Helm tries once. A Job has its own backoffLimit.
      retries: 0,
      timeoutMs: Math.max(LEAST_TIMEOUT_MS, env.finalizerTimeoutMs),
      ...(cannotRun ? { cannotRun } : { run }),
    };
    const task = planHook(draft, hook, event);
    return task ? [{ task: Object.assign(task, { release: release.key }), hook }] : [];
  });
  for (const [index, { task }] of planned.entries())
    graph.order(planned[index - 1]?.task, task, 'Helm runs hooks by weight, and then by name.');
  return planned;
}

function targetsOf({ release, event, hooks, draft }: HookSet) {
  const { kinds } = draft.env.inventory;
  const times = new Map<string, number>();
  return new Map(
    hooks.map((object) => {
      const { kind, namespace, name } = object;
      const id = `helm:${release.key}:${event}:${kind}:${namespace}/${name}`;
      const time = (times.get(id) ?? 0) + 1;
      times.set(id, time);
      const isClusterScoped = kinds.some((each) => each.type === object.type && !each.namespaced);
      const shown = isClusterScoped ? undefined : namespace;
      return [object, hookTarget(`${kind} hook`, name, `${id}:${time}`, shown)];
    }),
  );
}

/** The latest first, as Helm deletes them. */
function toCleanUp(targets: ReturnType<typeof targetsOf>, env: Environment): KubeObject[] {
  return [...targets]
    .filter(([{ deletePolicies }]) => deletePolicies.includes('hook-succeeded'))
    .map(([, { uid }]) => env.history.hooks.get(uid))
    .filter((record) => record?.state === 'succeeded')
    .flatMap((record) => env.inventory.get(record?.memo?.created ?? '') ?? [])
    .reverse();
}

function effectOf(object: HookObject): string {
  const endings = object.deletePolicies.filter((policy) => policy !== 'before-hook-creation');
  const policy = endings.length > 0 ? ` Its delete policy is ${listOf(endings)}.` : '';
  return ` It is created${runsPods(object) ? ', and must succeed' : ''}.${policy}`;
}
