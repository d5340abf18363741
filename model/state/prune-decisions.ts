import type { Entry } from './state.ts';

export interface Removal {
  /** `inferred` rests on recorded dependencies alone; `contained` on an endpoint, id or provider. */
  basis: 'your-word' | 'receipt' | 'contained' | 'inferred';
  reason: string;
}

/** What is known so far to be gone, and what may be but stays. The first decision on an entry holds. */
export class PruneDecisions {
  readonly removed = new Map<Entry, Removal>();
  readonly doubts = new Map<Entry, string>();
  readonly warnings: string[] = [];

  readonly isGone = (entry: Entry): boolean => this.removed.has(entry);

  remove(entry: Entry, basis: Removal['basis'], reason: string): void {
    if (!this.removed.has(entry)) this.removed.set(entry, { basis, reason });
  }

  /** Removes it because these are gone, and so with no more certainty than they were. */
  removeWith(entry: Entry, causes: Entry[], reason: string): void {
    const isInferred = causes.some((cause) => this.removed.get(cause)?.basis === 'inferred');
    this.remove(entry, isInferred ? 'inferred' : 'contained', reason);
  }

  doubt(entry: Entry, reason: string): void {
    if (!this.doubts.has(entry)) this.doubts.set(entry, reason);
  }
}
