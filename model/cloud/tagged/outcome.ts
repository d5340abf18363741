// How what carries the environment's tag changes the end of a teardown that is otherwise complete.
import type { StepOutcome } from '../../execution/outcome.ts';
import { describe } from '../../resource.ts';
import { count, listOf, shorten } from '../../text.ts';
import { tagText, type EnvironmentTag, type TaggedResource } from './resources.ts';

/** A service can take a moment to show a deletion, and the tag listing takes longer. */
const GRACE_MS = { exists: 10_000, unconfirmed: 30_000 };

export interface TaggedCheck {
  tag: EnvironmentTag;
  left: TaggedResource[];
  denied: string[];
  /** Since the first check that found the rest of the teardown complete. */
  waitedMs: number;
  finalizerTimeoutMs: number;
  giveUpMs: number;
}

/** Undefined when nothing stands in the way of `completed`. */
export function outcomeOfTagged(check: TaggedCheck): StepOutcome | undefined {
  const { tag, left, denied, waitedMs, finalizerTimeoutMs, giveUpMs } = check;
  const limitOf = ({ state }: TaggedResource) => {
    if (state === 'deleting') return giveUpMs;
    const grace = state === 'unconfirmed' ? GRACE_MS.unconfirmed : GRACE_MS.exists;
    return Math.min(grace, finalizerTimeoutMs, giveUpMs);
  };
  const awaited = left.filter((it) => waitedMs < limitOf(it));
  if (awaited.length > 0) {
    const deleting = awaited.every(({ state }) => state === 'deleting');
    const deadlineMs = Math.min(...awaited.map(limitOf)) - waitedMs;
    return {
      state: 'running',
      message: `Waiting for ${namesOf(awaited, 3)}, tagged ${tagText(tag)}, to ${deleting ? 'finish being deleted' : 'go'}`,
      waitFor: { cause: 'objects', stalledMs: waitedMs, deadlineMs },
      next: { name: 'verifyGone', summary: `Check on what is tagged ${tagText(tag)}` },
    };
  }
  const problems = taggedProblems(tag, left, denied);
  return problems ? { ending: 'incomplete', message: problems } : undefined;
}

/** Sentences on what is left and on what could not be listed. Empty when there is neither. */
export function taggedProblems(tag: EnvironmentTag, left: TaggedResource[], denied: string[]) {
  const unconfirmed = left.filter(({ state }) => state === 'unconfirmed');
  const confirmed = left.filter(({ state }) => state !== 'unconfirmed');
  const tagged = `tagged ${tagText(tag)}`;
  return [
    confirmed.length > 0 &&
      `${count(confirmed.length, `resource ${tagged} is`, `resources ${tagged} are`)} left: ${namesOf(confirmed)}.`,
    unconfirmed.length > 0 &&
      `${count(unconfirmed.length, 'resource')} ${tagged} may be left, and could not be read by id: ${namesOf(unconfirmed)}.`,
    ...denied
      .slice(0, 1)
      .map((why) => `Unwind cannot tell what is ${tagged}: ${shorten(why, 600)}`),
  ]
    .filter(Boolean)
    .join(' ');
}

function namesOf(tagged: TaggedResource[], most = 5): string {
  return listOf(
    tagged.map(({ resource }) => shorten(describe(resource), 150)),
    most,
  );
}
