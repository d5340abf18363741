// What every pass of a teardown does about a refusal, and about a cluster that may be gone.
import { milliseconds } from '../../model/duration.ts';
import { Refused } from '../../model/errors.ts';
import {
  CLUSTER_GONE_CAUSE,
  decisionNote,
  type Approvals,
} from '../../model/execution/approvals.ts';
import { pollMs } from '../../model/execution/poll-interval.ts';
import type { Refusal } from '../../model/plan.ts';
import type { TeardownRequest } from '../../model/run.ts';
import { clusterLabel } from '../../model/spec.ts';
import { count, shorten } from '../../model/text.ts';
import {
  CANCELLED,
  type ReconcileResult,
  type ReconcileInput,
} from '../../workflows/activities.ts';
import { cancellationDoc } from '../archive/documents.ts';
import type { ActivityContext } from '../dependencies.ts';
import { Journal } from '../runs/journal.ts';
import { loadApprovals, raise } from '../runs/questions.ts';
import { NobodyCanTell } from './reach.ts';

export interface ReconcileContext {
  request: TeardownRequest;
  journal: Journal;
  approvals: Approvals;
  assumeGone: boolean;
}

const MOST_REFUSALS = 20;

export async function guarded(
  context: ActivityContext,
  input: ReconcileInput<TeardownRequest>,
  body: (turn: ReconcileContext) => Promise<ReconcileResult>,
): Promise<ReconcileResult> {
  const { request } = input;
  const [journal, approvals] = await Promise.all([
    Journal.open(context.archive, request.id),
    loadApprovals(context, request.id, input.approvals),
  ]);
  // The API writes this before it tells Temporal, and may not have lived to do that.
  if (await context.archive.find(cancellationDoc(request.id))) return CANCELLED;
  const turn = { request, journal, approvals, assumeGone: false };
  turn.assumeGone = askedAboutOutage(turn)?.status.state === 'approved';
  try {
    return await body(turn);
  } catch (error) {
    if (error instanceof Refused) return stop([{ reason: error.message }], journal);
    if (error instanceof NobodyCanTell) return waitOrAsk(context, turn, error.message);
    throw error;
  }
}

/** `refused` promises that nothing was touched. Later, the same finding ends it as `incomplete`. */
export function stop(refusals: Refusal[], { ledger }: Journal): ReconcileResult {
  const more = refusals.length > 1 ? ` (And ${count(refusals.length - 1, 'more reason')}.)` : '';
  return {
    ending: ledger.applied().length === 0 ? 'refused' : 'incomplete',
    message: `${shorten(refusals[0]?.reason ?? '', 1000)}${more}`,
    refusals: refusals.slice(0, MOST_REFUSALS),
  };
}

/** An answer about an earlier outage, after which the cluster came back, says nothing of this one. */
function askedAboutOutage({ approvals, journal }: ReconcileContext) {
  const since = journal.ledger.noticed.get(CLUSTER_GONE_CAUSE) ?? Infinity;
  return approvals.all.findLast(
    ({ question, status }) =>
      question.kind === 'assume-cluster-gone' &&
      status.state !== 'void' &&
      (status.state === 'pending' || Date.parse(question.askedAt) >= since),
  );
}

async function waitOrAsk(
  context: ActivityContext,
  turn: ReconcileContext,
  why: string,
): Promise<ReconcileResult> {
  const { request, journal, approvals } = turn;
  const { ledger } = journal;
  if (!ledger.noticed.has(CLUSTER_GONE_CAUSE))
    await journal.append({ noticed: [CLUSTER_GONE_CAUSE] });
  const silentMs = Date.now() - (ledger.noticed.get(CLUSTER_GONE_CAUSE) ?? 0);
  const earlyMs = milliseconds(request.spec.finalizerTimeout) - silentMs;
  const asked = askedAboutOutage(turn);
  if (asked?.status.state === 'denied')
    return { ending: 'incomplete', message: `${why} ${decisionNote(asked)}` };
  if (!asked && earlyMs > 0) {
    const waiting = approvals.all.some(({ status }) => status.state === 'pending');
    return {
      state: waiting ? 'awaiting-approval' : 'running',
      message: `Waiting for the cluster. ${why}`,
      notes: [{ type: 'problem', message: why }],
      wait: { ms: Math.min(earlyMs, pollMs(silentMs, 1000, 30_000)) },
    };
  }
  const name = clusterLabel(request.spec.cluster);
  const ask = {
    kind: 'assume-cluster-gone' as const,
    cause: `${CLUSTER_GONE_CAUSE}:${name}`,
    reason: `${why} Approving counts everything inside it as gone, and removes the environment's load balancers and DNS records.`,
    targets: [{ system: 'kubernetes' as const, kind: 'Cluster', name, uid: name }],
    leaks: [
      "If the cluster still exists, all of the environment's objects stay in it, and lose their load balancers.",
    ],
  };
  return {
    state: 'awaiting-approval',
    message: `Waiting for a person to say whether the cluster is gone. ${why}`,
    asked: asked ? [] : await raise(context, request.id, [ask], approvals),
    wait: { ms: pollMs(silentMs) },
  };
}
