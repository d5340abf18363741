// When a hook is tried again, and when a person is asked instead.
import type { Hook, HookRecord } from '../hooks/hook.ts';
import { skipNeed } from '../planning/hooks.ts';
import type { Need, Task } from '../planning/task.ts';
import { describe } from '../resource.ts';
import { count } from '../text.ts';
import type { Ledger } from './ledger.ts';

/** A hook can be what kills its worker, by using up its memory. */
const MOST_INTERRUPTIONS = 5;
const LONGEST_PAUSE_MS = 30_000;

/** The approval that a task needs, which for a hook depends on how its attempts have gone. */
export function needOf({ needs, work }: Task, { hooks }: Ledger): Need | undefined {
  if (needs || work.type !== 'hook') return needs;
  const { hook } = work;
  const record = hooks.get(hook.target.uid);
  if (!record || hasAttemptsLeft(hook, record)) return undefined;
  const why =
    record.state === 'failed'
      ? `${describeFailure(record)} It has no retries left.`
      : `${describe(hook.target)} was interrupted ${MOST_INTERRUPTIONS} times, because its worker stopped.`;
  return skipNeed(hook, why, record.output);
}

function hasAttemptsLeft({ retries }: Hook, { attempts, failures }: HookRecord): boolean {
  return failures <= retries && attempts - failures < MOST_INTERRUPTIONS;
}

export function describeFailure({ target, failures, message }: HookRecord): string {
  return `${describe(target)} failed${failures > 1 ? ` ${count(failures, 'time')}` : ''}. ${message}`;
}

/** Zero when it is due, or will not be tried again. */
export function hookRetryInMs(hook: Hook, { hooks }: Ledger, clock: number): number {
  const record = hooks.get(hook.target.uid);
  if (record?.state !== 'failed' || !hasAttemptsLeft(hook, record)) return 0;
  const pauseMs = Math.min(LONGEST_PAUSE_MS, 500 * 2 ** record.failures);
  return Math.min(pauseMs, Math.max(0, Date.parse(record.endedAt ?? '') + pauseMs - clock));
}
