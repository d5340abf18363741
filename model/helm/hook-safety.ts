// A hook is the tenant's word, and is created with Unwind's rights. This decides which ones may be.
import { z } from 'zod';
import { CLUSTER_ROLE, CLUSTER_ROLE_BINDING, ROLE, ROLE_BINDING } from '../kubernetes/kinds.ts';
import { helmReleaseOf, type KubeObject } from '../kubernetes/object.ts';
import { accountsBoundBy } from '../kubernetes/rbac.ts';
import type { Draft } from '../planning/draft.ts';
import {
  isRetained,
  keepSettingInMetadata,
  keptByHelm,
} from '../planning/evidence/keep-settings.ts';
import { describe } from '../resource.ts';
import { namedNamespaces } from '../spec.ts';
import { listOf, shorten } from '../text.ts';
import { podOf, runsPods, serviceAccountOf, type HookObject } from './hook-object.ts';
import {
  couldDelete,
  describeRight,
  isForCleanup,
  isGrantedBy,
  outsideBindingOf,
  rightsIn,
  roleOf,
  rulesIn,
  type Rule,
} from './hook-rights.ts';
import { privilegesOf } from './pod-security.ts';
import { isReleaseRecord, releaseKey, type HookEvent } from './record.ts';
import type { Release } from './releases.ts';

export interface HookSet {
  release: Release;
  event: HookEvent;
  hooks: HookObject[];
  draft: Draft;
}

/** Any other kind means something to a controller, or confines the namespace. */
const CREATABLE = ['Job.batch', 'Pod', 'ConfigMap', 'Secret', 'ServiceAccount', ROLE, ROLE_BINDING];

const Binding = z.object({
  roleRef: z.object({ kind: z.enum(['Role', 'ClusterRole']), name: z.string().max(253) }),
  subjects: z
    .array(z.object({ kind: z.string(), name: z.string(), namespace: z.string().nullish() }))
    .nullish(),
});

type Check = (hook: HookObject, set: HookSet) => string | undefined;

/** For each hook that cannot be run, a sentence on why. */
export function unsafeHooks(set: HookSet): Map<HookObject, string> {
  const unsafe = new Map<HookObject, string>();
  for (const hook of set.hooks) {
    const reason = CHECKS.reduce<string | undefined>(
      (so, check) => so ?? check(hook, set),
      undefined,
    );
    if (reason) unsafe.set(hook, reason);
  }
  const refused = [...unsafe.keys()];
  for (const hook of set.hooks.filter((each) => runsPods(each) && !unsafe.has(each))) {
    const needed = refused.find((other) => equips(other, hook));
    if (needed)
      unsafe.set(hook, `It needs the ${needed.kind} ${needed.name}, which cannot be created.`);
  }
  return unsafe;
}

const kind: Check = ({ type, kind: name }, { draft }) => {
  if (!type) return 'Its manifest is not one Kubernetes object with a name, within the limits.';
  if (CREATABLE.includes(type)) return undefined;
  return draft.env.inventory.kinds.some((each) => each.type === type && !each.namespaced)
    ? `A ${name} is cluster-scoped, and hooks are created only inside the environment.`
    : `Unwind creates no ${name} for a chart, since it cannot tell what that would set off.`;
};

const place: Check = ({ namespace: name }, { release, draft }) => {
  const { env } = draft;
  const namespace = env.inventory.namespaceOf({ namespace: name });
  if (!env.names.has(name)) return `The namespace ${name} is not part of the environment.`;
  if (!namespace || namespace.deletedAt) return `The namespace ${name} takes no new objects.`;
  if (isRetained(namespace)) return `${describe(namespace)} is marked unwind/retain.`;
  // A tenant can label its own namespace so that someone else's selector matches it.
  const named = namedNamespaces(env.spec);
  const isItsOwn =
    name === release.namespace ||
    (named.includes(name) && named.includes(release.namespace)) ||
    release.objects.includes(namespace);
  return isItsOwn
    ? undefined
    : `Only a selector ties the namespace ${name} to the release's, ${release.namespace}.`;
};

const namesake: Check = (hook, { release, draft }) => {
  const there = namesakeOf(hook, draft);
  if (!there || isLeftInPlace(hook, there)) return undefined;
  if (draft.kept.has(there)) return `It would replace ${describe(there)}, which is kept.`;
  const maker = helmReleaseOf(there);
  const isReplaceable = maker
    ? releaseKey(maker) === release.key
    : isHook(there) || replacesPlainObject(hook, there);
  return isReplaceable && !isReleaseRecord(there)
    ? undefined
    : `It would replace ${describe(there)}, which is not the release's.`;
};

const pod: Check = (hook, { release, draft }) => {
  if (!runsPods(hook)) return undefined;
  const privileges = privilegesOf(podOf(hook));
  if (privileges.length > 0) return `Its pod would reach the node, through ${listOf(privileges)}.`;
  const account = `${hook.namespace}/${serviceAccountOf(hook)}`;
  const binding = outsideBindingOf(account, release, draft.env);
  if (binding)
    return `It would run as the ServiceAccount ${account}, to which ${describe(binding)} gives rights outside the environment.`;
  return draft.env.inventory.hides(CLUSTER_ROLE_BINDING)
    ? "ClusterRoleBindings cannot be listed, so its ServiceAccount's rights are unknown."
    : undefined;
};

const data: Check = ({ type, manifest }) => {
  if (type === 'Secret' && manifest.type === 'kubernetes.io/service-account-token')
    return "Kubernetes would fill it with a ServiceAccount's token.";
  const isRecord = manifest.metadata.labels?.owner === 'helm';
  return isRecord && ['Secret', 'ConfigMap'].includes(type)
    ? 'It would be the record of another Helm release.'
    : undefined;
};

const role: Check = (hook, set) => {
  const excess = hook.type === ROLE && excessOf(rulesIn(hook.manifest), hook, set);
  return excess ? `It ${excess}` : undefined;
};

const binding: Check = (hook, set) => {
  if (hook.type !== ROLE_BINDING) return undefined;
  const { roleRef, subjects } = Binding.safeParse(hook.manifest).data ?? {};
  if (!roleRef) return 'Its roleRef or its subjects are malformed.';
  const stranger = subjects?.find(
    (each) =>
      each.kind !== 'ServiceAccount' || (each.namespace || hook.namespace) !== hook.namespace,
  );
  if (stranger)
    return `It binds the ${shorten(`${stranger.kind} ${stranger.name}`, 200)}, and not a ServiceAccount of its own namespace.`;

  const { inventory } = set.draft.env;
  const isLocal = roleRef.kind === 'Role';
  const live = isLocal
    ? inventory.find(ROLE, hook.namespace, roleRef.name)
    : inventory.find(CLUSTER_ROLE, undefined, roleRef.name);
  const planned = set.hooks.filter(
    ({ type, name, namespace }) =>
      isLocal && type === ROLE && name === roleRef.name && namespace === hook.namespace,
  );
  const isUninstalled = set.event === 'post-delete' && live && set.release.objects.includes(live);
  // A hook's Role can fail or be skipped, which leaves the one that is there.
  const roles = [
    ...planned.map(({ manifest }) => manifest),
    ...(live && !(isUninstalled && set.draft.mayGo(live)) ? [live.body] : []),
  ];
  const it = `the ${roleRef.kind} ${roleRef.name}`;
  if (roles.length === 0) return `It binds ${it}, which will not be there.`;
  const excess = roles.map((each) => excessOf(rulesIn(each), hook, set)).find(Boolean);
  return excess && `It binds ${it}, which ${excess}`;
};

const CHECKS = [kind, place, namesake, pod, data, role, binding];

/** Completes the sentence "The role …", if the rules go too far. */
function excessOf(rules: Rule[] | undefined, { namespace }: HookObject, set: HookSet) {
  if (!rules) return 'has rules that cannot be checked.';
  const { release, draft } = set;
  const rights = rightsIn(rules);
  const writesSecrets = release.record?.type === 'Secret' && namespace === release.namespace;
  const held = heldByRelease(namespace, set);
  const excess = rights.filter(
    (right) => !isForCleanup(right, writesSecrets) && !isGrantedBy(held, right),
  );
  if (excess.length > 0)
    return `grants ${listOf([...new Set(excess.map(describeRight))])}, which could lead to further rights.`;
  // What Helm keeps is the chart's own affair, and `helm uninstall` would run the hook.
  const kept = [...draft.kept.keys()]
    .filter((object) => object.namespace === namespace && keepSettingInMetadata(object))
    .filter((object) => isRetained(object) || !keptByHelm(object))
    .find((object) => rights.some((right) => couldDelete(right, object)));
  return kept && `could delete ${describe(kept)}, which is marked ${keepSettingInMetadata(kept)}.`;
}

/** What the release's accounts may do there already. The API server checked it against the installer. */
function heldByRelease(namespace: string, { release, event, draft }: HookSet): Rule[] {
  // They are gone by then, and the answer must not change midway.
  if (event === 'post-delete') return [];
  return release.objects
    .filter(
      (object) =>
        object.type === CLUSTER_ROLE_BINDING ||
        (object.type === ROLE_BINDING && object.namespace === namespace),
    )
    .filter((each) => accountsBoundBy(each).some((account) => account.startsWith(`${namespace}/`)))
    .flatMap((each) => rulesIn(roleOf(each, draft.env)?.body) ?? []);
}

/** Whether `other` makes the workload's own ServiceAccount, or binds it. */
function equips(other: HookObject, workload: HookObject): boolean {
  const account = serviceAccountOf(workload);
  if (account === 'default') return false;
  const subjects = [ROLE_BINDING, CLUSTER_ROLE_BINDING].includes(other.type)
    ? (Binding.safeParse(other.manifest).data?.subjects ?? [])
    : [other];
  return subjects.some(
    (each) =>
      each.kind === 'ServiceAccount' &&
      each.name === account &&
      (each.namespace || other.namespace) === workload.namespace,
  );
}

/** Helm would delete it too, and it goes with the namespace. An account or a role may serve a controller. */
function replacesPlainObject({ deletePolicies }: HookObject, there: KubeObject): boolean {
  return (
    deletePolicies.includes('before-hook-creation') &&
    !['ServiceAccount', ROLE, ROLE_BINDING].includes(there.type) &&
    there.owners.length + there.finalizers.length === 0
  );
}

function isHook({ annotations }: KubeObject): boolean {
  return 'helm.sh/hook' in annotations;
}

export function namesakeOf({ type, namespace, name }: HookObject, { env }: Draft) {
  return env.inventory.find(type, namespace, name);
}

/** An earlier event left it, and no policy replaces it. A workload's old result would prove nothing. */
export function isLeftInPlace(hook: HookObject, there: KubeObject): boolean {
  return (
    isHook(there) &&
    !there.deletedAt &&
    !runsPods(hook) &&
    !hook.deletePolicies.includes('before-hook-creation')
  );
}
