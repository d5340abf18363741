// Why a namespace is stuck, from the same diagnosis that a teardown's approvals carry.
import type { ApprovalKind, ApprovalTarget, Diagnosis } from './approval.ts';
import { hasControllerFinalizer } from './controllers/finalizers.ts';
import { Approvals } from './execution/approvals.ts';
import { leaksOf } from './execution/force-question.ts';
import { causeOf, gripsOf } from './execution/grips.ts';
import { Ledger } from './execution/ledger.ts';
import { targetOf } from './execution/next-move.ts';
import { awaitedBy } from './execution/patience.ts';
import { conditionsOf, listAt } from './kubernetes/object.ts';
import { readWebhookError } from './kubernetes/webhooks.ts';
import type { Environment } from './planning/environment.ts';
import { plan } from './planning/planner.ts';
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

  const agenda = plan(env, new Map());
  const situation = {
    env,
    agenda,
    ledger: new Ledger(),
    approvals: new Approvals(),
    clock: 0,
    giveUpMs: 0,
  };
  const grips = agenda.tasks
    .flatMap((task) => gripsOf(task, situation))
    .filter(({ object, diagnosis }) => object.deletedAt ?? diagnosis.status !== 'alive');
  const held = [...Map.groupBy(grips, causeOf).values()].flatMap((group): Cause[] => {
    const { diagnosis } = group.find((grip) => grip.diagnosis.lastError) ?? group[0] ?? {};
    const targets = group.map((grip) => ({
      ...identify(grip.object),
      finalizer: grip.finalizer,
      lastError: grip.diagnosis.lastError,
    }));
    const leaks = [...new Set(group.flatMap((grip) => leaksOf(grip, env)))];
    return diagnosis
      ? [{ kind: 'force-finalizer', reason: diagnosis.summary, targets, leaks, diagnosis }]
      : [];
  });
  const needy = agenda.tasks.filter(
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
      ...agenda.doomed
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
      ...agenda.notChecked,
      ...inventory.gaps
        .filter(({ cause }) => cause === 'forbidden')
        .map(({ what, message }) => `${what} could not be listed: ${message}`),
    ].filter((text, index, all) => all.indexOf(text) === index),
  };
}
