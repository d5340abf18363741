// The one place that decides how long a run waits before it tries or lists again.

const SECOND = 1000;
const MINUTE = 60 * SECOND;
const HOUR = 60 * MINUTE;

/** The shortest and the longest wait, by what is waited for. */
const LIMITS_MS = {
  /** The last writes need no time to take effect, or another step has work that is ready. */
  nothing: [0, 0],
  objects: [2 * SECOND, 30 * SECOND],
  /** The namespace controller takes five seconds to begin, so an earlier listing would show nothing. */
  namespaces: [10 * SECOND, 30 * SECOND],
  /** A busy namespace controller takes longer, and the watch ends this wait as soon as it is done. */
  'namespaces-just-deleted': [20 * SECOND, 20 * SECOND],
  generator: [SECOND, 30 * SECOND],
  'failed-write': [500, 500],
  approval: [2 * SECOND, HOUR],
  'cluster-outage': [SECOND, 30 * SECOND],
  'failed-step': [500, MINUTE],
  'failed-step-during-approval': [500, HOUR],
  'failed-wake': [250, 30 * SECOND],
  'failed-finish': [500, 15 * MINUTE],
  'hold-approval': [MINUTE, HOUR],
  'hold-write': [200, 200],
  'hold-pods': [SECOND, MINUTE],
  'hold-deadline': [Infinity, Infinity],
} as const;

export interface WaitReason {
  cause: keyof typeof LIMITS_MS;
  /** How long nothing has changed. The longer that is, the less often it is worth listing. */
  stalledMs?: number;
  /** The time until something falls due, such as a finalizer's timeout or a retry. */
  deadlineMs?: number;
}

export interface Progress {
  anyWriteFailed: boolean;
  /** Whether namespaces are all that is awaited. */
  onlyNamespaces: boolean;
  justDeleted: boolean;
  finalizerTimeoutMs: number;
}

/** What a teardown with deletions under way is waiting for. */
export function causeOfWait(progress: Progress): WaitReason['cause'] {
  if (progress.anyWriteFailed) return 'failed-write';
  if (!progress.onlyNamespaces) return 'objects';
  // A short finalizerTimeout asks for an early diagnosis.
  const canWait = progress.justDeleted && progress.finalizerTimeoutMs >= MINUTE;
  return canWait ? 'namespaces-just-deleted' : 'namespaces';
}

export interface PollThrottle {
  /** How many runs wait for approval, this one included. */
  waitingRuns: number;
  /** From 0 to 1. It keeps runs that began together from polling together. */
  random: number;
}

/** This many runs may wait for approval before any of them polls less often. */
const UNTHROTTLED_RUNS = 20;
/** Any number of waiting runs then poll about twice a minute in all. Watches notice most fixes first. */
const POLL_SPACING_MS = 30 * SECOND;

export function waitMs(
  { cause, stalledMs = 0, deadlineMs = Infinity }: WaitReason,
  { waitingRuns, random }: PollThrottle = { waitingRuns: 0, random: 0 },
): number {
  const [least, most] = LIMITS_MS[cause];
  const backoff = Math.min(deadlineMs, most, Math.max(least, stalledMs / 2));
  const throttled = Math.max(0, waitingRuns - UNTHROTTLED_RUNS) * POLL_SPACING_MS * (0.5 + random);
  return Math.ceil(Math.max(backoff, throttled));
}

/** A controller that is started, becomes ready and is stopped again takes three. */
const PROMPT_WAKES = 4;

/** How long after one object last woke a run it may do so again, so that a flapping one causes no storm. */
export function wakeSpacingMs(wakesSoFar: number): number {
  if (wakesSoFar < PROMPT_WAKES) return 0;
  return Math.min(HOUR, 5 * SECOND * 4 ** (wakesSoFar - PROMPT_WAKES));
}
