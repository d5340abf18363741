// Sorts what holds each Terminating namespace into causes that namespaces can share.
import { awaitedBy } from '../execution/wait-causes.ts';
import { causesOf, type Cause } from '../explanation.ts';
import { conditionsOf, listAt, type KubeObject } from '../kubernetes/object.ts';
import { failClosedWebhooks } from '../kubernetes/webhooks.ts';
import { isInTheWay, troubleWith } from '../planning/blockers.ts';
import type { Environment } from '../planning/environment.ts';
import { decideKept } from '../planning/keeping.ts';
import { buildPlan } from '../planning/planner.ts';
import { identify } from '../resource.ts';
import { homeOf } from './group.ts';
import type { StuckCause, StuckInCluster } from './report.ts';

/** As long as a teardown gives a controller by default. */
const NORMAL_MS = 5 * 60_000;

/**
 * `env` has every Terminating namespace. One plan serves them all, since each plan reads the whole
 * inventory. No namespace's causes name another's objects, which its viewer may not see.
 */
export function diagnoseNamespaces(env: Environment): StuckInCluster {
  const plan = buildPlan(env, new Map());
  const kept = decideKept(env);
  const { refusals } = kept.size > 0 ? buildPlan(env, kept) : plan;
  const members = Map.groupBy(env.members, (member) => homeOf(member, env));
  const tasks = Map.groupBy(plan.tasks, ({ target }) => homeOf(target, env));
  const refused = Map.groupBy(refusals, ({ target }) => target && (homeOf(target, env) ?? ''));
  const brokenApis = plan.tasks.filter(({ needs }) =>
    /^(apiservice|conversion):/.test(needs?.cause ?? ''),
  );
  const webhooks = deadWebhooks(env);

  const namespaces = env.namespaces.map((namespace) => {
    const { name, uid, deletedAt = '' } = namespace;
    const young = env.inventory.now - Date.parse(deletedAt) < NORMAL_MS;
    const causes = [
      ...webhooks
        .filter(({ webhook }) => members.get(name)?.some((each) => isInTheWay(webhook, each, env)))
        .map(({ cause }) => cause),
      ...causesOf([...brokenApis, ...(tasks.get(name) ?? [])], plan, env),
    ];
    const found = [
      ...causes
        .filter(({ diagnosis }) => !young || diagnosis?.status !== 'alive')
        .map((cause) => ({ ...cause, title: titleOf(cause) })),
      ...foreignFinalizers(namespace),
    ];
    return {
      name,
      uid,
      terminatingSince: deletedAt,
      cannotAdopt: (refused.get(name) ?? refused.get(undefined))?.[0]?.reason,
      causes: found.length > 0 ? found : [otherCause(namespace, env, young)],
    };
  });
  return { namespaces, notChecked: plan.notChecked };
}

function deadWebhooks(env: Environment) {
  return failClosedWebhooks(env.inventory).flatMap((webhook) => {
    const { configuration, name } = webhook;
    const { trouble } = troubleWith(webhook, env);
    const cause: Cause = {
      kind: 'remove-blocker',
      cause: `webhook:${configuration.name}/${name}`,
      reason: `The webhook ${name} blocks the deletion, and is dead: ${trouble}.`,
      targets: [identify(configuration)],
      leaks: [],
    };
    return trouble ? [{ webhook, cause }] : [];
  });
}

const BLOCKERS: Record<string, string> = {
  apiservice: 'Broken APIService',
  webhook: 'Dead webhook',
  conversion: 'Dead conversion webhook of',
  node: 'Pods that do not stop on the node',
};

function titleOf({ cause, targets, diagnosis }: Cause): string {
  if (diagnosis) return `Held by ${targets[0]?.finalizer} (controller: ${diagnosis.status})`;
  const [type = '', ...subject] = cause.split(':');
  return `${BLOCKERS[type] ?? 'Blocked by'} ${subject.join(':')}`;
}

function foreignFinalizers(namespace: KubeObject): StuckCause[] {
  return listAt<string>(namespace, 'spec.finalizers')
    .filter((finalizer) => finalizer !== 'kubernetes')
    .map((finalizer) => ({
      cause: `spec-finalizer:${finalizer}`,
      title: `Held by ${finalizer} in spec.finalizers`,
      reason: `Unwind never clears a namespace's spec.finalizers, so the owner of ${finalizer} must.`,
      targets: [{ ...identify(namespace), finalizer }],
      leaks: [],
    }));
}

/** For a namespace that no approval would free. */
function otherCause(namespace: KubeObject, env: Environment, young: boolean): StuckCause {
  const rejection = conditionsOf(namespace).find(
    ({ type, status, message }) =>
      type === 'NamespaceDeletionContentFailure' &&
      status === 'True' &&
      /denied|forbidden/.test(message ?? ''),
  );
  if (rejection) {
    return {
      cause: 'rejected',
      title: 'Kubernetes is not allowed to empty the namespace',
      reason: 'A webhook or a policy rejects a deletion. Unwind never bypasses one that is alive.',
      targets: [{ ...identify(namespace), lastError: rejection.message }],
      leaks: [],
    };
  }
  if (young) {
    return {
      cause: 'in-progress',
      title: 'Still within the normal time',
      reason: 'The deletion began less than five minutes ago, and nothing is known to be wrong.',
      targets: [],
      leaks: [],
    };
  }
  return {
    cause: 'waiting',
    title: 'Waiting for Kubernetes',
    reason: `Waiting for ${awaitedBy(namespace, env)}. For each of the others, run \`unwind why NAME\`.`,
    targets: [],
    leaks: [],
  };
}
