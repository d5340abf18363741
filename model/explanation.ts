// Why a namespace is stuck, from the same diagnosis that a teardown's approvals carry.
import type { ApprovalKind, ApprovalTarget, Diagnosis } from './approval.ts';
import { hasControllerFinalizer } from './controllers/finalizers.ts';
import { Approvals } from './execution/approvals.ts';
import { leaksOf } from './execution/force-question.ts';
import { causeOf, pendingFinalizersOf } from './execution/pending-finalizers.ts';
import { Ledger } from './execution/ledger.ts';
import { targetOf } from './execution/next-actions.ts';
import { awaitedBy, namespaceTroubles } from './execution/wait-causes.ts';
import { listAt } from './kubernetes/object.ts';
import { readWebhookError } from './kubernetes/webhooks.ts';
import type { Environment } from './planning/environment.ts';
import { buildPlan, type TaskPlan } from './planning/planner.ts';
import type { Task } from './planning/task.ts';
import { identify, type Resource } from './resource.ts';

export interface Cause {
  /** The approval that a teardown would ask for, if the cause did not pass by itself. */
  kind: ApprovalKind;
  /** The same in every namespace that it holds, and on that approval. */
  cause: string;
  reason: string;
  targets: ApprovalTarget[];
  leaks: string[];
  diagnosis?: Diagnosis;
}

export interface Rejection {
  target: Resource;
  operation: 'DELETE' | 'UPDATE';
  /** The finalizer that the update would remove. */
  finalizer?: string;
  message: string;
}

export interface Explanation {
  namespace: string;
  terminatingSince?: string;
  /** For a namespace that is not being deleted, what a deletion would stick on. */
  causes: Cause[];
  /** What only waits for one of the causes, or for Kubernetes, and clears by itself. */
  waiting: string[];
  /** The writes that its deletion needs, and that the API server rejected as dry runs. */
  rejections: Rejection[];
  /** What the namespace controller last said. */
  conditions: string[];
  notChecked: string[];
}

/** With read-only credentials, a dead webhook is known only by the errors of others. */
export function noteWebhookErrors(env: Environment): void {
  const { inventory, namespaces, members } = env;
  const note = (message: string | undefined, { uid }: Resource) => {
    const reply = message && readWebhookError(message);
    if (reply) inventory.webhookReplies.push({ ...reply, message, uid });
  };
  for (const namespace of namespaces)
    for (const message of namespaceTroubles(namespace)) note(message, namespace);
  for (const object of members)
    note(inventory.warnings.get(object.uid)?.message, inventory.namespaceOf(object) ?? object);
}

/** What holds up these tasks of the plan. */
export function causesOf(tasks: Task[], plan: TaskPlan, env: Environment): Cause[] {
  const situation = {
    env,
    plan,
    ledger: new Ledger(),
    approvals: new Approvals(),
    clock: 0,
    giveUpMs: 0,
  };
  const pendingFinalizers = tasks
    .flatMap((task) => pendingFinalizersOf(task, situation))
    .filter(
      ({ object, diagnosis }) =>
        object.deletedAt ?? diagnosis.paused ?? diagnosis.status !== 'alive',
    );
  const finalizers = [...Map.groupBy(pendingFinalizers, causeOf)].flatMap(
    ([cause, group]): Cause[] => {
      const { diagnosis } = group.find((pending) => pending.diagnosis.lastError) ?? group[0] ?? {};
      const targets = group.map((pending) => ({
        ...identify(pending.object),
        finalizer: pending.finalizer,
        lastError: pending.diagnosis.lastError,
        paused: pending.diagnosis.paused,
      }));
      const leaks = [...new Set(group.flatMap((pending) => leaksOf(pending, env)))];
      return diagnosis
        ? [{ kind: 'force-finalizer', cause, reason: diagnosis.summary, targets, leaks, diagnosis }]
        : [];
    },
  );
  const needingApproval = tasks.filter(
    ({ needs }) => needs && (!env.namespaces[0]?.deletedAt || !needs.cause.startsWith('manager:')),
  );
  const blockers = [...Map.groupBy(needingApproval, ({ needs }) => needs?.cause).values()].flatMap(
    (same): Cause[] => {
      const [first] = same;
      return first?.needs
        ? [
            {
              kind: first.needs.kind,
              cause: first.needs.cause,
              reason: first.reason,
              targets: same.map(targetOf),
              leaks: first.needs.leaks,
            },
          ]
        : [];
    },
  );
  return [...blockers, ...finalizers];
}

/** For an environment of one namespace, which exists. `forbidden` answered a dry run. */
export function explain(env: Environment, forbidden?: string): Explanation {
  const { inventory } = env;
  const [namespace] = env.namespaces;
  const conditions = namespace ? namespaceTroubles(namespace) : [];
  const plan = buildPlan(env, new Map());
  const foreign = (namespace ? listAt<string>(namespace, 'spec.finalizers') : []).filter(
    (name) => name !== 'kubernetes',
  );
  return {
    namespace: namespace?.name ?? env.spec.name,
    terminatingSince: namespace?.deletedAt,
    causes: causesOf(plan.tasks, plan, env),
    waiting: [
      ...plan.toDelete
        .filter(
          (object) => object.deletedAt && object !== namespace && !hasControllerFinalizer(object),
        )
        .map((object) => awaitedBy(object, env)),
      ...foreign.map(
        (name) => `the owner of ${name} to remove it from the namespace's spec.finalizers`,
      ),
    ],
    rejections: inventory.dryRuns
      .filter(({ outcome }) => outcome === 'rejected')
      .map(({ object, operation, finalizer, message }) => ({
        target: identify(object),
        operation,
        finalizer,
        message,
      })),
    conditions,
    notChecked: [
      ...(forbidden
        ? [
            `Whether a webhook or a policy rejects a write, because these credentials may not send dry runs: ${forbidden}`,
          ]
        : []),
      ...plan.notChecked,
      ...inventory.gaps
        .filter(({ cause }) => cause === 'forbidden')
        .map(({ what, message }) => `${what} could not be listed: ${message}`),
    ].filter((text, index, all) => all.indexOf(text) === index),
  };
}
