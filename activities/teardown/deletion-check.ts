import { Refused } from '../../model/errors.ts';
import {
  deletionChecks,
  isUnderAdmission,
  refusalFrom,
  type DeletionCheck,
} from '../../model/execution/deletion-check.ts';
import {
  isInUseByCrossplane,
  isSafeToSend,
  type DryRunAnswer,
} from '../../model/kubernetes/dry-runs.ts';
import type { Refusal } from '../../model/plan.ts';
import { describe, identify } from '../../model/resource.ts';
import { dryRun } from '../kubernetes/dry-run.ts';
import type { ObservedState } from './observe.ts';
import type { TeardownState } from './state.ts';

/** For this long, a run that has waited for nobody relies on the check that planning made. */
const TRUSTED_MS = 60_000;

const NOT_SENT: DryRunAnswer = {
  outcome: 'unsupported',
  message: 'An aggregated API server holds it, and may treat a dry run as a real deletion.',
};

type Answered = DeletionCheck & DryRunAnswer;

/** For a plan, whose credentials may be read-only. What could not be asked is noted. */
export async function previewDeletions(
  seen: ObservedState,
): Promise<{ refusals: Refusal[]; notChecked: string[] }> {
  // What is protected is not sent a delete of any sort.
  const checks = seen.plan.refusals.length > 0 ? [] : deletionChecks(seen.env, seen.plan);
  const answers = await ask(seen, checks);
  const open = answers.filter(
    ({ outcome }) => !['accepted', 'rejected', 'stale'].includes(outcome),
  );
  return {
    refusals: refusalsFrom(
      checks,
      answers.filter(({ outcome }) => outcome === 'rejected'),
    ),
    notChecked: open.map(({ object, outcome, message }) => {
      const why =
        outcome === 'forbidden'
          ? 'These credentials may not delete it'
          : `A dry run ${outcome === 'unsupported' ? 'is not possible' : 'failed'}`;
      return `Whether the cluster allows ${describe(object)} to be deleted was not checked. ${why}: ${message}`;
    }),
  };
}

/** For a teardown, before it has written anything. */
export async function deniedDeletions(
  seen: ObservedState,
  checks = deletionChecks(seen.env, seen.plan),
): Promise<Refusal[]> {
  const answers = await ask(seen, checks);
  const refusals = refusalsFrom(checks, answers);
  const failed = answers.find(({ outcome }) => outcome === 'failed');
  // No answer is neither a yes nor a no, so the step is tried again.
  if (failed && refusals.length === 0)
    throw new Error(`A dry run of deleting ${describe(failed.object)} failed: ${failed.message}`);
  return refusals;
}

/** Before each batch of writes. It asks again only where the answer could have changed. */
export async function requireDeletable(
  { request, approvals }: TeardownState,
  seen: ObservedState,
): Promise<void> {
  const waited =
    approvals.all.length > 0 || Date.now() - Date.parse(request.requestedAt) > TRUSTED_MS;
  const checks = deletionChecks(seen.env, seen.plan).filter(
    (check) => waited || isUnderAdmission(check, seen.env),
  );
  const [refusal] = await deniedDeletions(seen, checks);
  if (refusal) throw new Refused(refusal.reason);
}

async function ask({ api, env }: ObservedState, checks: DeletionCheck[]): Promise<Answered[]> {
  if (!api) return [];
  return Promise.all(
    checks
      .filter(({ object }) => !isInUseByCrossplane(object))
      .map(async (check) => {
        const write = { object: check.object, operation: 'DELETE' } as const;
        const safe = isSafeToSend(write, env.inventory);
        return { ...check, ...(safe ? await dryRun(api, write) : NOT_SENT) };
      }),
  );
}

function refusalsFrom(checks: DeletionCheck[], answers: Answered[]): Refusal[] {
  const inUse = checks
    .filter(({ object }) => object.type === 'Namespace' && isInUseByCrossplane(object))
    .map(({ object }) => ({
      reason: `A Crossplane Usage protects ${describe(object)} from deletion: it has the label crossplane.io/in-use.`,
      target: identify(object),
    }));
  return [...inUse, ...answers.flatMap((answer) => refusalFrom(answer, answer) ?? [])];
}
