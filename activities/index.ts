import { ApplicationFailure, CancelledFailure, Context as Activity } from '@temporalio/activity';
import { milliseconds } from '../model/duration.ts';
import { BadInput, messageOf } from '../model/errors.ts';
import { PLAN_ERRORS } from '../workflows/contract.ts';
import type { Activities, NamedSteps, RetryDetails } from '../workflows/activities.ts';
import { createClouds } from './providers/clouds.ts';
import { isPermanentDamage } from './archive/damage.ts';
import type { ActivityContext, Dependencies } from './dependencies.ts';
import { listEnvironments } from './environments.ts';
import { advanceHold } from './hold/hold.ts';
import { releaseHold } from './hold/release.ts';
import { Clusters } from './kubernetes/access.ts';
import { deliver } from './notify/deliver.ts';
import { announcingApprovals, announcingEnd } from './notify/sinks.ts';
import { findOrphans } from './orphans/find.ts';
import { updateComment } from './pull-requests/comment.ts';
import { checkDecision } from './runs/decisions.ts';
import { recordResult } from './runs/result.ts';
import { watch } from './runs/watch.ts';
import { restoreSnapshot } from './snapshot/restore.ts';
import { recordingDeclined } from './stuck/declined.ts';
import { findStuck } from './stuck/find.ts';
import { recallingIdentities } from './stuck/identities.ts';
import { endSweep } from './sweep/end.ts';
import { applyExtension, planExtension } from './sweep/extend.ts';
import { findExpired } from './sweep/find.ts';
import { waitForFreeSlots } from './sweep/slots.ts';
import { tearDownExpired } from './sweep/tear-down.ts';
import { preview } from './teardown/preview.ts';
import { NAMED_STEPS } from './teardown/steps/index.ts';
import { runStep } from './teardown/steps/reconcile.ts';
import { planTeardown } from './teardown/steps/plan.ts';
import { writeReceipt } from './teardown/steps/receipt.ts';

/** Each costs Temporal a write. Two may be lost within the heartbeat time-out. */
const HEARTBEAT_MS = 4000;

export function createActivities(dependencies: Dependencies): Activities {
  const { config } = dependencies;
  const shared = {
    ...dependencies,
    clouds: createClouds(config.accounts),
    clusters: new Clusters(),
  };
  const retry: RetryDetails = { giveUpMs: milliseconds(config.giveUpAfter) };

  /** Heartbeats while it runs, which is also how a cancellation reaches it. */
  const activity =
    <Args extends unknown[], Result>(
      run: (context: ActivityContext, ...args: Args) => Promise<Result>,
    ) =>
    async (...args: Args): Promise<Result> => {
      const current = Activity.current();
      const signal = current.cancellationSignal;
      const heartbeat = () => current.heartbeat();
      const heartbeats = setInterval(heartbeat, HEARTBEAT_MS);
      try {
        return await run({ ...shared, signal, heartbeat }, ...args);
      } catch (error) {
        if (signal.reason instanceof CancelledFailure) throw signal.reason;
        if (error instanceof ApplicationFailure) throw error;
        const nonRetryable = error instanceof BadInput || isPermanentDamage(error);
        const type = error instanceof BadInput ? PLAN_ERRORS.badInput : PLAN_ERRORS.unavailable;
        // Only the message goes into the history: a cause could hold a request and its credentials.
        throw ApplicationFailure.create({
          message: messageOf(error),
          type,
          nonRetryable,
          details: [retry],
        });
      } finally {
        clearInterval(heartbeats);
      }
    };

  const namedSteps = Object.fromEntries(
    NAMED_STEPS.map(([name, step]) => [name, activity(announcingApprovals(step))]),
  ) as NamedSteps;

  return {
    preview: activity(preview),
    findOrphans: activity(findOrphans),
    findStuck: activity(findStuck),
    listEnvironments: activity(listEnvironments),
    planTeardown: activity(announcingApprovals(recallingIdentities(planTeardown))),
    ...namedSteps,
    advanceTeardown: activity(announcingApprovals(runStep)),
    writeReceipt: activity(recordingDeclined(writeReceipt)),
    advanceHold: activity(announcingApprovals(advanceHold)),
    releaseHold: activity(releaseHold),
    restoreSnapshot: activity(restoreSnapshot),
    watch: activity(watch),
    checkDecision: activity(checkDecision),
    recordResult: activity(announcingEnd(recordResult)),
    findExpired: activity(findExpired),
    waitForFreeSlots: activity(waitForFreeSlots),
    tearDownExpired: activity(tearDownExpired),
    endSweep: activity(endSweep),
    updateComment: activity(updateComment),
    planExtension: activity(planExtension),
    applyExtension: activity(applyExtension),
    deliver: activity(deliver),
  };
}
