// While a generator still has the environment: when to ask it for a refresh, and when to give up.
import { formatDuration, milliseconds } from '../duration.ts';
import type { Refusal } from '../plan.ts';
import type { Task } from '../planning/task.ts';
import { describe } from '../resource.ts';
import { listOf, shorten } from '../text.ts';
import { GENERATOR_WAIT } from './ledger.ts';
import { waitMs } from './poll-interval.ts';
import type { Situation } from './situation.ts';

/** A sweep's other environments queue behind this one, and a refresh is answered in seconds. */
const MOST_IN_SWEEP_MS = 120_000;
/** Each refresh uses some of the code host's rate limit, so the gaps double between these. */
const REFRESH_GAP_MS = { least: 3000, most: 120_000 };

export type GeneratorWait =
  { refusals: Refusal[] } | { refreshes: Task[]; message: string; waitMs: number };

export function decideGeneratorWait(
  { env, plan: { generators }, ledger, clock }: Situation,
  inSweep: boolean,
): GeneratorWait {
  const configured = milliseconds(env.policy.cluster.gitops?.generatorTimeout ?? '0s');
  const timeoutMs = inSweep ? Math.min(configured, MOST_IN_SWEEP_MS) : configured;
  const waitedMs = clock - (ledger.noticed.get(GENERATOR_WAIT) ?? clock);
  const timeout = formatDuration(timeoutMs);
  const troubles = generators.map(({ refreshes, errors }) => [
    ...errors,
    ...refreshes.flatMap(({ id, target }) => {
      const failure = ledger.acts.get(id)?.last?.message;
      return failure ? `${describe(target)} could not be refreshed: ${shorten(failure, 300)}` : [];
    }),
  ]);
  if (waitedMs >= timeoutMs) {
    const waited = `Unwind waited ${timeout} for it to drop the environment, and deleted nothing.`;
    return {
      refusals: generators.map(({ refusal }, index) => ({
        ...refusal,
        reason: [refusal.reason, waited, ...(troubles[index] ?? [])].join(' '),
      })),
    };
  }
  const isDue = ({ id }: Task) => {
    const asked = ledger.acts.get(id);
    if (!asked) return true;
    const { least, most } = REFRESH_GAP_MS;
    return clock - asked.lastAt >= Math.min(most, Math.max(least, asked.lastAt - asked.firstAt));
  };
  const who = listOf(generators.map(({ object }) => describe(object)));
  return {
    refreshes: [...new Set(generators.flatMap(({ refreshes }) => refreshes))].filter(isDue),
    message: [
      `Waiting up to ${timeout} for ${who} to drop the environment, which it does once its source no longer has it (when the pull request is closed, say).`,
      ...troubles.flat().slice(0, 2),
    ].join(' '),
    waitMs: waitMs({ cause: 'generator', stalledMs: waitedMs, deadlineMs: timeoutMs - waitedMs }),
  };
}
