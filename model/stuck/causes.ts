// Sorts what holds one Terminating namespace into causes that other namespaces can share.
import { awaitedBy } from '../execution/wait-causes.ts';
import { explain, type Cause } from '../explanation.ts';
import { conditionsOf, listAt, type KubeObject } from '../kubernetes/object.ts';
import type { Environment } from '../planning/environment.ts';
import { decideKept } from '../planning/keeping.ts';
import { buildPlan } from '../planning/planner.ts';
import { identify } from '../resource.ts';
import type { StuckCause, StuckNamespace } from './report.ts';

/** As long as a teardown gives a controller by default. */
const NORMAL_MS = 5 * 60_000;

/** `env` is that of this namespace alone. */
export function diagnoseNamespace(
  namespace: KubeObject,
  env: Environment,
): { stuck: StuckNamespace; notChecked: string[] } {
  const { name, uid, deletedAt = '' } = namespace;
  const { causes, notChecked } = explain(env);
  const young = env.inventory.now - Date.parse(deletedAt) < NORMAL_MS;
  const found = [
    ...causes
      .filter(({ diagnosis }) => !young || diagnosis?.status !== 'alive')
      .map((cause) => ({ ...cause, title: titleOf(cause) })),
    ...foreignFinalizers(namespace),
  ];
  const [refusal] = buildPlan(env, decideKept(env)).refusals;
  return {
    stuck: {
      name,
      uid,
      terminatingSince: deletedAt,
      cannotAdopt: refusal?.reason,
      causes: found.length > 0 ? found : [otherCause(namespace, env, young)],
    },
    notChecked,
  };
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
