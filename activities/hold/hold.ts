import { HOLD_CAUSE } from '../../model/approval-choices.ts';
import type { ApprovalTarget } from '../../model/approval.ts';
import { Catalogue, hasControllerFinalizer } from '../../model/controllers/finalizers.ts';
import { milliseconds } from '../../model/duration.ts';
import { Refused } from '../../model/errors.ts';
import { decisionNote, type Approvals, type Ask } from '../../model/execution/approvals.ts';
import type { ActResult } from '../../model/execution/ledger.ts';
import { waitMs } from '../../model/execution/poll-interval.ts';
import { planHold, type HoldPlan } from '../../model/hold.ts';
import type { Inventory } from '../../model/kubernetes/inventory.ts';
import { RBAC_TYPES, SERVER_TYPES, WEBHOOK_TYPES } from '../../model/kubernetes/kinds.ts';
import { withoutFinalizers } from '../../model/kubernetes/patch.ts';
import { hasFinished } from '../../model/kubernetes/workloads.ts';
import { describe, identify } from '../../model/resource.ts';
import type { HoldRequest } from '../../model/run.ts';
import { count, listOf } from '../../model/text.ts';
import {
  CANCELLED,
  type ReconcileResult,
  type ReconcileInput,
} from '../../workflows/activities.ts';
import { cancellationDoc } from '../archive/documents.ts';
import type { ActivityContext } from '../dependencies.ts';
import type { KubeApi } from '../kubernetes/api.ts';
import { get } from '../kubernetes/read.ts';
import { Reader } from '../kubernetes/reader.ts';
import { connect } from '../runs/connect.ts';
import { Journal } from '../runs/journal.ts';
import { perform, type Write } from '../runs/perform.ts';
import { loadApprovals, raise } from '../runs/questions.ts';
import { holdingDoc, liftAct } from './lifted.ts';

/** Journalled once every finalizer is lifted. From then on the controller may be reinstalled. */
const HELD = 'held';

export async function advanceHold(
  context: ActivityContext,
  input: ReconcileInput<HoldRequest>,
): Promise<ReconcileResult> {
  const { id, spec, requestedAt } = input.request;
  const [journal, approvals] = await Promise.all([
    Journal.open(context.archive, id),
    loadApprovals(context, id, input.approvals),
  ]);
  if (await context.archive.find(cancellationDoc(id))) return CANCELLED;
  const denied = approvals.all.find(({ status }) => status.state === 'denied');
  if (denied) return { ending: 'incomplete', message: decisionNote(denied) };

  const approved = approvals.all.find(({ status }) => status.state === 'approved');
  const deadline = Date.parse(approved?.status.decision?.at ?? '') + milliseconds(spec.duration);
  const held = journal.ledger.noticed.has(HELD);
  if (Date.now() >= deadline) {
    return held
      ? { ending: 'completed', message: 'Its deadline passed.' }
      : { ending: 'incomplete', message: 'Its deadline passed before it was in place.' };
  }
  if (held) {
    const lifted = count(journal.ledger.applied('force').length, 'finalizer');
    const message = `${spec.controller} is stopped and ${lifted} lifted, until ${new Date(deadline).toISOString()} or a release`;
    return {
      state: 'held',
      message,
      wait: { ms: waitMs({ cause: 'hold-deadline', deadlineMs: deadline - Date.now() }) },
    };
  }
  try {
    const api = await connect(context, spec.cluster);
    const inventory = await listFinalizedObjects(api);
    const plan = planHold(inventory, new Catalogue(context.config.controllers), spec.controller);
    if (approved) return await carryOut(context, id, journal, approvals, { api, inventory, plan });
    if (plan.lifts.length === 0)
      throw new Refused(`No object carries a finalizer of ${spec.controller}.`);
    // The question is put once. Objects that appear later are not approved, and keep their finalizers.
    const open = approvals.all.some(({ status }) => status.state === 'pending');
    return {
      state: 'awaiting-approval',
      message: `Waiting for a person to approve the hold on ${spec.controller}`,
      asked: open
        ? []
        : await raise(context, input.request, [question(input.request, plan)], approvals),
      wait: {
        ms: waitMs({ cause: 'hold-approval', stalledMs: Date.now() - Date.parse(requestedAt) }),
      },
    };
  } catch (error) {
    if (!(error instanceof Refused)) throw error;
    return {
      ending: approved ? 'incomplete' : 'refused',
      message: error.message,
      refusals: [{ reason: error.message }],
    };
  }
}

async function listFinalizedObjects(api: KubeApi): Promise<Inventory> {
  const reader = await Reader.open(api);
  const inFull = new Set([...SERVER_TYPES, ...WEBHOOK_TYPES, ...RBAC_TYPES, 'Service']);
  await reader.read(
    reader.inventory.kinds,
    true,
    ({ type }) => ({ full: inFull.has(type) }),
    (object) =>
      !!object.body ||
      hasControllerFinalizer(object) ||
      object.type === 'ReplicaSet.apps' ||
      (object.type === 'Pod' && object.owners.length > 0),
  );
  const gap = reader.inventory.gaps.find(({ cause }) => cause !== 'api-service');
  if (gap)
    throw new Refused(
      `${gap.what} cannot be listed, so the hold could miss objects: ${gap.message}`,
    );
  return reader.inventory;
}

const editTarget = ({ object, edit }: HoldPlan['edits'][number]): ApprovalTarget => ({
  ...identify(object),
  change: edit.change,
});
const liftTarget = ({ object, finalizer }: HoldPlan['lifts'][number]): ApprovalTarget => ({
  ...identify(object),
  finalizer,
});

function question({ spec }: HoldRequest, { workloads, edits, lifts }: HoldPlan): Ask {
  const running = listOf(workloads.map(describe), 10) || 'which runs nowhere';
  return {
    kind: 'force-finalizer',
    cause: `${HOLD_CAUSE}${spec.cluster}:${spec.controller}`,
    reason: `Stops ${spec.controller} (${running}) and lifts ${count(lifts.length, 'finalizer')} from live objects, for at most ${spec.duration}. A release undoes exactly that. No cloud resource is touched.`,
    targets: [...edits.map(editTarget), ...lifts.map(liftTarget)],
    leaks: [
      'An object that is deleted during the hold leaves behind whatever its controller made for it.',
    ],
  };
}

async function carryOut(
  context: ActivityContext,
  id: string,
  journal: Journal,
  approvals: Approvals,
  { api, inventory, plan }: { api: KubeApi; inventory: Inventory; plan: HoldPlan },
): Promise<ReconcileResult> {
  const approvalFor = (target: ApprovalTarget) => {
    const status = approvals.covering('force-finalizer', target)?.status;
    return status?.state === 'approved' ? status.id : undefined;
  };
  const send = async (writes: Write[], message: string): Promise<ReconcileResult> => {
    const results = await perform(context, id, journal, writes);
    const tries = (result: ActResult) => journal.ledger.acts.get(result.id)?.attempts ?? 0;
    const failure = results.find((result) => result.outcome === 'rejected' || tries(result) > 10);
    if (failure)
      throw new Refused(`A change failed: ${failure.message ?? 'something keeps undoing it.'}`);
    return {
      message,
      notes: [{ type: 'step', message }],
      wait: { ms: waitMs({ cause: 'hold-write' }) },
    };
  };

  const unapproved = plan.edits.find((entry) => !approvalFor(editTarget(entry)));
  if (unapproved)
    throw new Refused(`${describe(unapproved.object)} has changed since the hold was approved.`);
  if (plan.edits.length > 0) {
    const writes = plan.edits.map((entry): Write => {
      const { patch, ...described } = entry.edit;
      const act = {
        id: entry.id,
        type: 'edit' as const,
        target: identify(entry.object),
        ...described,
      };
      return { act, request: { type: 'patch', api, object: entry.object, patch } };
    });
    return send(writes, `Stopping ${listOf(plan.workloads.map(describe))}`);
  }
  const pod = await lingeringPod(api, inventory, plan);
  const wait = {
    ms: waitMs({ cause: 'hold-pods', stalledMs: Date.now() - journal.ledger.lastProgressAt }),
  };
  if (pod) return { message: `Waiting for ${describe(pod)} to stop`, wait };

  const lifts = plan.lifts.filter((lift) => approvalFor(liftTarget(lift)));
  if (lifts.length === 0) {
    await journal.append({ noticed: [HELD] });
    return { message: 'Holding', wait: { ms: waitMs({ cause: 'nothing' }) } };
  }
  await context.archive.write(holdingDoc(id), true);
  const writes = lifts.map(({ object, finalizer }): Write => ({
    act: liftAct(object, finalizer),
    // Only on the object as it was read: on one that is being deleted by now, this would be forcing.
    request: {
      type: 'patch',
      api,
      object,
      patch: [
        { op: 'test', path: '/metadata/resourceVersion', value: object.resourceVersion },
        ...withoutFinalizers(object, [finalizer]),
      ],
    },
  }));
  return send(writes, `Lifting ${count(lifts.length, 'finalizer')}`);
}

/** An evicted pod outlives a scale to zero, and runs nothing. */
async function lingeringPod(api: KubeApi, inventory: Inventory, { workloads }: HoldPlan) {
  const pods = workloads
    .flatMap((workload) => inventory.descendantsOf(workload))
    .filter(({ type }) => type === 'Pod');
  const current = await Promise.all(pods.map((pod) => get(api, pod, true)));
  return current.find((pod) => pod && !hasFinished(pod));
}
