// How often a run that waits looks again.

/** This many may wait for a person before any of them looks less often. */
const FEW_WAITING = 20;
const LOOK_SPACING_MS = 15_000;

/**
 * How long one of `waiting` teardowns rests, so that a crowd of any size looks about four times a
 * minute in all. `luck`, from 0 to 1, keeps those that began together from looking together.
 */
export function throttledPollMs(waiting: number, luck: number): number {
  return Math.round(Math.max(0, waiting - FEW_WAITING) * LOOK_SPACING_MS * (0.5 + luck));
}

/** The longer nothing has changed, the less often it is worth looking. */
export function pollMs(stalledMs: number, leastMs = 2000, mostMs = 3_600_000): number {
  return Math.round(Math.min(mostMs, Math.max(leastMs, stalledMs / 2)));
}
