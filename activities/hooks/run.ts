// Makes one attempt at a hook, and journals it before and after.
import { formatDuration } from '../../model/duration.ts';
import { messageOf } from '../../model/errors.ts';
import { HookFailure, type Hook, type HookRecord, type HookRun } from '../../model/hooks/hook.ts';
import { endOfOutput, mask } from '../../model/hooks/masking.ts';
import { secretsOf } from '../../model/hooks/secrets.ts';
import { shorten } from '../../model/text.ts';
import { cancellationDoc } from '../archive/documents.ts';
import type { ActivityContext } from '../dependencies.ts';
import { runChartHook } from '../helm/run-hook.ts';
import type { ObservedState } from '../teardown/observe.ts';
import type { TeardownState } from '../teardown/state.ts';
import type { Runner } from './attempt.ts';
import { runCommand } from './command.ts';
import { runHttp } from './http.ts';
import { runJob } from './job.ts';

/** A cancellation is heard only in the reply to a heartbeat. */
const LISTEN_MS = 1000;

function runnerOf(run: HookRun): Runner {
  switch (run.type) {
    case 'command':
      return (attempt) => runCommand(run, attempt);
    case 'job':
      return (attempt) => runJob(run, attempt);
    case 'http':
      return (attempt) => runHttp(run, attempt);
    case 'helm':
      return (attempt) => runChartHook(run, attempt);
  }
}

function recordOf({ target, when }: Hook, { journal }: TeardownState): HookRecord {
  const fresh = { target, when, state: 'failed', attempts: 0, failures: 0 } as const;
  return journal.ledger.hooks.get(target.uid) ?? fresh;
}

export async function skipHook(
  teardown: TeardownState,
  hook: Hook,
  approvalId: string,
): Promise<HookRecord> {
  const last = recordOf(hook, teardown);
  const message = last.message ?? hook.cannotRun;
  const record: HookRecord = { ...last, state: 'skipped', message, approvalId };
  await teardown.journal.append({ hooks: [record] });
  return record;
}

/** Undefined if the teardown has been cancelled. */
export async function attemptHook(
  context: ActivityContext,
  teardown: TeardownState,
  seen: ObservedState,
  hook: Hook,
): Promise<HookRecord | undefined> {
  const { request, journal } = teardown;
  if (!hook.run || (await context.archive.find(cancellationDoc(request.id)))) return undefined;
  context.signal.throwIfAborted();
  using _listening = setInterval(() => context.heartbeat?.(), LISTEN_MS);
  const last = recordOf(hook, teardown);
  let record = last;
  const save = (changes: Partial<HookRecord>) => {
    record = { ...record, ...changes };
    return journal.append({ hooks: [record] });
  };
  const now = () => new Date().toISOString();

  const startedAt = last.startedAt ?? now();
  await save({ state: 'running', attempts: last.attempts + 1, startedAt, endedAt: undefined });
  const timeout = AbortSignal.timeout(hook.timeoutMs);
  try {
    await runnerOf(hook.run)({
      context,
      request,
      seen,
      hook,
      signal: AbortSignal.any([context.signal, timeout]),
      memo: last.memo ?? {},
      interrupted: last.state === 'running',
      remember: (memo) => save({ memo: { ...record.memo, ...memo } }),
    });
  } catch (error) {
    context.signal.throwIfAborted();
    const secrets = secretsOf(context.config, process.env);
    const message = timeout.aborted
      ? `It was stopped at its timeout of ${formatDuration(hook.timeoutMs)}.`
      : shorten(mask(messageOf(error), secrets), 600).replace(/\.?$/, '.');
    const output = endOfOutput((error instanceof HookFailure && error.output) || '', secrets);
    await save({ state: 'failed', failures: last.failures + 1, endedAt: now(), message, output });
    return record;
  }
  await save({ state: 'succeeded', endedAt: now(), message: undefined, output: undefined });
  return record;
}
