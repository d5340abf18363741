// Why a namespace is stuck, from the same diagnosis that a teardown's approvals carry.
import type { ApprovalKind, ApprovalTarget, Diagnosis } from './approval.ts';
import { hasControllerFinalizer } from './controllers/finalizers.ts';
import { Approvals } from './execution/approvals.ts';
import { leaksOf } from './execution/force-question.ts';
import { causeOf, pendingFinalizersOf } from './execution/pending-finalizers.ts';
import { Ledger } from './execution/ledger.ts';
import { targetOf } from './execution/next-actions.ts';
import { awaitedBy } from './execution/retry-policy.ts';
import { conditionsOf, listAt } from './kubernetes/object.ts';
import { readWebhookError } from './kubernetes/webhooks.ts';
import type { Environment } from './planning/environment.ts';
import { buildPlan } from './planning/planner.ts';
import { identify } from './resource.ts';

export interface Cause {
  /** The approval that a teardown would ask for, if the cause did not pass by itself. */
  kind: ApprovalKind;
  reason: string;
  targets: ApprovalTarget[];
  leaks: string[];
  diagnosis?: Diagnosis;
}

export interface Explanation {
  namespace: string;
  terminatingSince?: string;
  /** For a namespace that is not being deleted, what a deletion would stick on. */
  causes: Cause[];
  /** What only waits for one of the causes, or for Kubernetes, and clears by itself. */
  waiting: string[];
  /** What the namespace controller last said. */
  conditions: string[];
  notChecked: string[];
}

/** For an environment of one namespace, which exists. */
export function explain(env: Environment): Explanation {
  const { inventory } = env;
  const [namespace] = env.namespaces;
  const troubles = (namespace ? conditionsOf(namespace) : []).filter(
    ({ status }) => status === 'True',
  );
  const conditions = troubles.flatMap(({ message }) => message ?? []);
  // Nothing may be sent, not even a dry run, so a dead webhook is known by the errors of others.
  for (const message of [...conditions, ...inventory.warnings.values()]) {
    const reply = readWebhookError(message);
    if (reply) inventory.webhookReplies.push({ ...reply, message, uid: namespace?.uid ?? '' });
  }

  const plan = buildPlan(env, new Map());
  const situation = {
    env,
    plan,
    ledger: new Ledger(),
    approvals: new Approvals(),
    clock: 0,
    giveUpMs: 0,
  };
  const pendingFinalizers = plan.tasks
    .flatMap((task) => pendingFinalizersOf(task, situation))
    .filter(({ object, diagnosis }) => object.deletedAt ?? diagnosis.status !== 'alive');
  const held = [...Map.groupBy(pendingFinalizers, causeOf).values()].flatMap((group): Cause[] => {
    const { diagnosis } = group.find((pending) => pending.diagnosis.lastError) ?? group[0] ?? {};
    const targets = group.map((pending) => ({
      ...identify(pending.object),
      finalizer: pending.finalizer,
      lastError: pending.diagnosis.lastError,
    }));
    const leaks = [...new Set(group.flatMap((pending) => leaksOf(pending, env)))];
    return diagnosis
      ? [{ kind: 'force-finalizer', reason: diagnosis.summary, targets, leaks, diagnosis }]
      : [];
  });
  const needy = plan.tasks.filter(
    ({ needs }) => needs && (!namespace?.deletedAt || !needs.cause.startsWith('manager:')),
  );
  const blockers = [...Map.groupBy(needy, ({ needs }) => needs?.cause).values()].flatMap(
    (tasks): Cause[] => {
      const [first] = tasks;
      return first?.needs
        ? [
            {
              kind: first.needs.kind,
              reason: first.reason,
              targets: tasks.map(targetOf),
              leaks: first.needs.leaks,
            },
          ]
        : [];
    },
  );
  const foreign = (namespace ? listAt<string>(namespace, 'spec.finalizers') : []).filter(
    (name) => name !== 'kubernetes',
  );
  return {
    namespace: namespace?.name ?? env.spec.name,
    terminatingSince: namespace?.deletedAt,
    causes: [...blockers, ...held],
    waiting: [
      ...plan.toDelete
        .filter(
          (object) => object.deletedAt && object !== namespace && !hasControllerFinalizer(object),
        )
        .map(awaitedBy),
      ...foreign.map(
        (name) => `the owner of ${name} to remove it from the namespace's spec.finalizers`,
      ),
    ],
    conditions,
    notChecked: [
      ...plan.notChecked,
      ...inventory.gaps
        .filter(({ cause }) => cause === 'forbidden')
        .map(({ what, message }) => `${what} could not be listed: ${message}`),
    ].filter((text, index, all) => all.indexOf(text) === index),
  };
}
