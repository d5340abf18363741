// The commands that decide, stop or undo.
import { setTimeout as sleep } from 'node:timers/promises';
import type { Run } from '../../api/client.ts';
import type { DecisionBody } from '../../api/schemas.ts';
import { APPROVAL_KINDS } from '../../model/approval-kinds.ts';
import { BadInput } from '../../model/errors.ts';
import { kindOfId } from '../../model/ids.ts';
import { describe } from '../../model/resource.ts';
import { hasEnded } from '../../model/run-state.ts';
import type { Teardown } from '../../model/run.ts';
import { listOf } from '../../model/text.ts';
import { pendingOf, titleOf } from '../draw/run.ts';
import { follow } from '../follow/follow.ts';
import { clusterNameOf } from '../local/cluster-name.ts';
import { clean, narrator, paint, show } from '../output.ts';
import type { Session } from '../session-types.ts';
import { onlyCluster, withSession, type SessionOptions } from '../session.ts';
import { findRun, findTeardownThatDeleted } from './find.ts';

export type ChangeOptions = SessionOptions & { wait?: boolean };
export type DecideOptions = ChangeOptions & { reason: string };
export type CancelOptions = ChangeOptions & { ifRunning?: boolean; cluster?: string };
export type HoldOptions = ChangeOptions & { cluster?: string; duration?: string };

const POLL_MS = 500;

/** Prints what was done, and follows the run if asked to or if nothing else would carry it on. */
async function report(
  session: Session,
  options: ChangeOptions,
  { run, said, result = run }: { run: Run; said: string[]; result?: unknown },
): Promise<void> {
  if (!options.wait && !session.isHost()) return show(options, result, () => said);
  narrator(options)(said);
  await follow(session, run, { ...options, pastHeld: run.state === 'held' });
}

export function decide(
  decision: DecisionBody['decision'],
  id: string,
  approval: string | undefined,
  options: DecideOptions,
): Promise<void> {
  return withSession(options, 'work', async (session) => {
    const run = await findRun(session.api, id);
    const body = { decision, reason: options.reason };
    const result = await session.api.decide(run.id, approvalIdFor(run, approval), body);
    const verb = decision === 'approve' ? 'Approved' : 'Denied';
    const what = clean(`${result.kind} for ${listOf(result.targets.map(describe))}`);
    await report(session, options, { run, result, said: [`${paint('bold', verb)} ${what}.`] });
  });
}

/** `named` is an approval's id, or the kind of a pending one. */
function approvalIdFor(run: Run, named?: string): string {
  if (named && !(named in APPROVAL_KINDS)) return named;
  const pending = pendingOf(run).filter(({ kind }) => !named || kind === named);
  const [only] = pending;
  const what = named ? `${named} approval` : 'approval';
  if (!only) throw new BadInput(`${run.id} has no pending ${what}. ${run.message}`);
  if (pending.length === 1) return only.id;
  const choices = pending.map(({ id, kind }) => `${id} (${kind})`);
  throw new BadInput(`${run.id} has several pending approvals. Name one: ${choices.join(', ')}`);
}

/** Nothing resumes until the cancellation is recorded, or a paused teardown could delete more. */
export function cancel(id: string, options: CancelOptions): Promise<void> {
  if (options.ifRunning) return cancelIfRunning(id, options);
  if (options.cluster !== undefined) throw new BadInput('--cluster: needs --if-running');
  return withSession(options, 'read', async (session) => {
    const { api } = session;
    const run = await api.cancel(kindOfId(id) ? id : (await findRun(api, id)).id);
    const said = [`${titleOf(run)} is being cancelled. What was deleted stays deleted.`];
    await session.resume();
    await report(session, options, { run, said });
  });
}

/** For a pipeline that is about to deploy. The cancellation is what it asked for, so it exits 0. */
async function cancelIfRunning(name: string, options: CancelOptions): Promise<void> {
  if (kindOfId(name)) throw new BadInput("--if-running: needs an environment's name, not an id");
  const { context, wait } = options;
  const cluster =
    context === undefined ? (options.cluster ?? (await onlyCluster())) : clusterNameOf(context);
  await withSession(options, 'read', async (session) => {
    const { api, interrupted } = session;
    let result = await api.cancelIfRunning(cluster, name);
    if (result.teardown) await session.resume();
    while (result.teardown && !hasEnded(result.teardown.state) && (wait || session.isHost())) {
      await sleep(POLL_MS);
      if (interrupted.aborted) return;
      const teardown = (await api.run(result.teardown.id)) as Teardown;
      result = { message: `${titleOf(teardown)} has ended as ${teardown.state}.`, teardown };
    }
    show(options, result, ({ message }) => [clean(message)]);
  });
}

export function restore(id: string, options: ChangeOptions): Promise<void> {
  return withSession(options, 'work', async (session) => {
    const run = await session.api.restore((await findTeardownThatDeleted(session.api, id)).id);
    const said = [`${titleOf(run)} has started.`];
    await report(session, { ...options, wait: options.wait ?? true }, { run, said });
  });
}

export async function hold(controller: string, options: HoldOptions): Promise<void> {
  const spec = { controller, cluster: options.cluster ?? (await onlyCluster()) };
  await withSession(options, 'work', async (session) => {
    const run = await session.api.hold({ ...spec, duration: options.duration });
    const next = paint('dim', `It changes nothing until it is approved: unwind status ${run.id}`);
    const said = [`${titleOf(run)} has started.`, ...(options.wait ? [] : [next])];
    await report(session, options, { run, said });
  });
}

export function release(id: string, options: ChangeOptions): Promise<void> {
  return withSession(options, 'work', async (session) => {
    const run = await session.api.release(id);
    await report(session, options, { run, said: [`${titleOf(run)} is being released.`] });
  });
}
