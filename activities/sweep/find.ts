import { randomBytes } from 'node:crypto';
import pLimit from 'p-limit';
import { milliseconds } from '../../model/duration.ts';
import { messageOf } from '../../model/errors.ts';
import { makeId } from '../../model/ids.ts';
import { named, type Candidate, type Sighting } from '../../model/sweep/candidate.ts';
import { janitorOf, newSweep, summarise } from '../../model/sweep/report.ts';
import { sortOut, type Sorted } from '../../model/sweep/classify.ts';
import type { SweepRequest } from '../../model/sweep/sweep.ts';
import { shorten } from '../../model/text.ts';
import type { Announcing } from '../../workflows/activities.ts';
import type { ActivityContext } from '../dependencies.ts';
import { runningTeardown } from '../runs/open.ts';
import { findingsDoc, newestSweeps, sweepDoc, type SweepList } from './documents.ts';
import { sightAllIn, sightAllOn } from './expiry-candidates.ts';
import { warnOfExpiries } from './warn.ts';

const SWEEPS_RECALLED = 30;

/** A sweep's first step. It changes nothing in any cluster or account. */
export async function findExpired(
  context: ActivityContext,
  request: SweepRequest,
  workflowId: string,
): Promise<Announcing> {
  const { archive } = context;
  const { id } = request;
  const begun = await archive.writeOnce(sweepDoc(id), { ...newSweep(request), workflowId });
  const findings =
    (await archive.find(findingsDoc(id))) ??
    (await archive.writeOnce(findingsDoc(id), await find(context, request)));
  const expired = findings.expired.map((one) => ({
    ...named(one),
    expiresAt: one.expiresAt,
    reason: one.reason,
    ...(one.running && { teardownId: one.teardownId, state: one.running }),
  }));
  const sweep = { ...begun, expired, skipped: findings.skipped };
  await archive.write(sweepDoc(id), { ...sweep, message: summarise(sweep) });
  return request.dryRun ? {} : warnOfExpiries(context, id, findings.expiring);
}

async function find(context: ActivityContext, { sweepId }: SweepRequest): Promise<SweepList> {
  const { maxPerRun } = janitorOf(context.config);
  const sorted = sweepId ? await reviewed(context, sweepId) : await survey(context);
  const expired = await pLimit(8).map(sorted.expired, async (candidate) => {
    const running = await runningTeardown(context.temporal, candidate);
    const teardownId =
      running?.id ?? makeId('teardown', Date.now(), randomBytes(4).toString('hex'));
    return { ...candidate, teardownId, running: running?.state };
  });
  // Those that an earlier night could not finish must not pile up until they stop this one.
  const tried = await triedLastTime(context);
  const fresh = expired.filter((one) => !one.running && !tried.has(expiryKey(one))).length;
  const excess =
    !sweepId && fresh > maxPerRun
      ? `${fresh} environments are to be torn down, and janitor.maxPerRun is ${maxPerRun}.`
      : undefined;
  return { ...sorted, expired, excess };
}

const expiryKey = ({ identity, expiresAt }: Candidate) => `${identity} ${expiresAt}`;

/** What the latest sweep that started teardowns had on its list. */
async function triedLastTime({ archive }: ActivityContext): Promise<Set<string>> {
  for (const { id, dryRun, state, damaged } of await newestSweeps(archive, {
    limit: SWEEPS_RECALLED,
  })) {
    const findings =
      !dryRun &&
      !damaged &&
      state !== 'running' &&
      (await archive.skippingDamaged().find(findingsDoc(id)));
    if (findings && !findings.excess) return new Set(findings.expired.map(expiryKey));
  }
  return new Set();
}

async function reviewed({ archive }: ActivityContext, sweepId: string): Promise<Sorted> {
  const { expired } = await archive.read(findingsDoc(sweepId));
  return { expired, skipped: [], expiring: [] };
}

async function survey(context: ActivityContext): Promise<Sorted> {
  const { config, signal } = context;
  const { clusters, accounts, warnBefore } = janitorOf(config);
  const failed: Sorted['skipped'] = [];
  const listAll = (names: string[], noun: string, list: typeof sightAllOn) =>
    pLimit(4).map(new Set(names), (name) =>
      list(context, name).catch((error: unknown): Sighting[] => {
        signal.throwIfAborted();
        const reason = `The ${noun} could not be listed, so nothing in it is deleted: ${shorten(messageOf(error), 500)}`;
        failed.push({ name, cluster: name, kind: 'listing', reason });
        return [];
      }),
    );
  const lists = await Promise.all([
    listAll(clusters, 'cluster', sightAllOn),
    listAll(accounts, 'account', sightAllIn),
  ]);
  const sorted = sortOut(lists.flat(2), config, milliseconds(warnBefore));
  return { ...sorted, skipped: [...failed, ...sorted.skipped] };
}
