// What a teardown does while its cluster does not answer and no provider can say that it is gone.
import { milliseconds } from '../../model/duration.ts';
import { CLUSTER_GONE_CAUSE, decisionNote } from '../../model/execution/approvals.ts';
import { waitMs } from '../../model/execution/poll-interval.ts';
import { clusterLabel } from '../../model/spec.ts';
import type { ReconcileResult } from '../../workflows/activities.ts';
import type { ActivityContext } from '../dependencies.ts';
import { pollThrottle } from '../runs/poll-throttle.ts';
import { raise } from '../runs/questions.ts';
import type { TeardownState } from './state.ts';

export function isAssumedGone(teardown: TeardownState): boolean {
  return askedAboutOutage(teardown)?.status.state === 'approved';
}

/** An answer about an earlier outage, after which the cluster came back, says nothing of this one. */
function askedAboutOutage({ approvals, journal }: TeardownState) {
  const since = journal.ledger.noticed.get(CLUSTER_GONE_CAUSE) ?? Infinity;
  return approvals.all.findLast(
    ({ question, status }) =>
      question.kind === 'assume-cluster-gone' &&
      status.state !== 'void' &&
      (status.state === 'pending' || Date.parse(question.askedAt) >= since),
  );
}

export async function waitForCluster(
  context: ActivityContext,
  teardown: TeardownState,
  why: string,
): Promise<ReconcileResult> {
  const { request, journal, approvals } = teardown;
  const { ledger } = journal;
  if (!ledger.noticed.has(CLUSTER_GONE_CAUSE))
    await journal.append({ noticed: [CLUSTER_GONE_CAUSE] });
  const silentMs = Date.now() - (ledger.noticed.get(CLUSTER_GONE_CAUSE) ?? 0);
  const earlyMs = milliseconds(request.spec.finalizerTimeout) - silentMs;
  const asked = askedAboutOutage(teardown);
  if (asked?.status.state === 'denied')
    return { ending: 'incomplete', message: `${why} ${decisionNote(asked)}` };
  if (!asked && earlyMs > 0) {
    const waiting = approvals.all.some(({ status }) => status.state === 'pending');
    const reason = { cause: 'cluster-outage', stalledMs: silentMs, deadlineMs: earlyMs } as const;
    return {
      state: waiting ? 'awaiting-approval' : 'running',
      message: `Waiting for the cluster. ${why}`,
      notes: [{ type: 'problem', message: why }],
      wait: { ms: waitMs(reason, waiting ? await pollThrottle(context) : undefined) },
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
    asked: asked ? [] : await raise(context, request, [ask], approvals),
    wait: { ms: waitMs({ cause: 'approval', stalledMs: silentMs }, await pollThrottle(context)) },
  };
}
