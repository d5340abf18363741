import { randomBytes } from 'node:crypto';
import pLimit from 'p-limit';
import { milliseconds } from '../../model/duration.ts';
import { messageOf } from '../../model/errors.ts';
import { makeId } from '../../model/ids.ts';
import {
  named,
  type EnvironmentExpiry,
  type ExpiryCandidate,
} from '../../model/sweep/candidate.ts';
import { janitorOf, newSweep, summarise } from '../../model/sweep/report.ts';
import { classify, type Classified } from '../../model/sweep/classify.ts';
import type { SweepRequest } from '../../model/sweep/sweep.ts';
import { shorten } from '../../model/text.ts';
import type { Announcing } from '../../workflows/activities.ts';
import type { ActivityContext } from '../dependencies.ts';
import { withPullRequests } from '../pull-requests/states.ts';
import { runningTeardown } from '../runs/open.ts';
import { sweepListDoc, newestSweeps, sweepDoc, type SweepList } from './documents.ts';
import { candidatesInAccount, candidatesOnCluster } from './expiry-candidates.ts';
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
  const list =
    (await archive.find(sweepListDoc(id))) ??
    (await archive.writeOnce(sweepListDoc(id), await find(context, request)));
  const expired = list.expired.map((one) => ({
    ...reported(one),
    ...(one.running && { teardownId: one.teardownId, state: one.running }),
  }));
  const sweep = {
    ...begun,
    expired,
    skipped: list.skipped,
    upcoming: list.upcoming?.map(reported),
  };
  await archive.write(sweepDoc(id), { ...sweep, message: summarise(sweep) });
  return request.dryRun ? {} : warnOfExpiries(context, id, list.expiring);
}

function reported(expiry: EnvironmentExpiry) {
  const { expiresAt, reason, explanation, pullRequest } = expiry;
  return { ...named(expiry), expiresAt, reason, explanation, pullRequest };
}

async function find(
  context: ActivityContext,
  { sweepId, dryRun }: SweepRequest,
): Promise<SweepList> {
  const { maxPerRun } = janitorOf(context.config);
  const classified = sweepId ? await reviewed(context, sweepId) : await listCandidates(context);
  const expired = await pLimit(8).map(classified.expired, async (candidate) => {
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
  return { ...classified, expired, excess, upcoming: dryRun ? classified.upcoming : undefined };
}

const expiryKey = ({ identity, expiresAt }: EnvironmentExpiry) => `${identity} ${expiresAt}`;

/** What the latest sweep that started teardowns had on its list. */
async function triedLastTime({ archive }: ActivityContext): Promise<Set<string>> {
  for (const { id, dryRun, state, damaged } of await newestSweeps(archive, {
    limit: SWEEPS_RECALLED,
  })) {
    const list =
      !dryRun &&
      !damaged &&
      state !== 'running' &&
      (await archive.skippingDamaged().find(sweepListDoc(id)));
    if (list && !list.excess) return new Set(list.expired.map(expiryKey));
  }
  return new Set();
}

async function reviewed({ archive }: ActivityContext, sweepId: string): Promise<Classified> {
  const { expired } = await archive.read(sweepListDoc(sweepId));
  return { expired, skipped: [], expiring: [] };
}

async function listCandidates(context: ActivityContext): Promise<Classified> {
  const { config, signal } = context;
  const { clusters, accounts, warnBefore } = janitorOf(config);
  const failed: Classified['skipped'] = [];
  const listAll = (names: string[], noun: string, list: typeof candidatesOnCluster) =>
    pLimit(4).map(new Set(names), (name) =>
      list(context, name).catch((error: unknown): ExpiryCandidate[] => {
        signal.throwIfAborted();
        const reason = `The ${noun} could not be listed, so nothing in it is deleted: ${shorten(messageOf(error), 500)}`;
        failed.push({ name, cluster: name, kind: 'listing', reason });
        return [];
      }),
    );
  const lists = await Promise.all([
    listAll(clusters, 'cluster', candidatesOnCluster),
    listAll(accounts, 'account', candidatesInAccount),
  ]);
  const candidates = await withPullRequests(context, lists.flat(2));
  const classified = classify(candidates, config, milliseconds(warnBefore));
  return { ...classified, skipped: [...failed, ...classified.skipped] };
}
