// The file of results, with one line for each finished batch, and the totals over it.
import { appendFileSync, existsSync, mkdirSync, readFileSync } from 'node:fs';
import { dirname } from 'node:path';

export type Counts = Record<string, number>;

export interface RunResult {
  name: string;
  provider: string;
  variations: string[];
  reaction: string;
  ending: string;
  approvals: string[];
  violations: string[];
  /** Only with a violation: what its status said in turn, and its receipt. */
  messages?: string[];
  receipt?: unknown;
}

export interface Batch {
  version: 1;
  seed: string;
  first: number;
  /** From `git describe`, so that a total over different code shows as such. */
  commit?: string;
  seconds: number;
  kills: Counts;
  faults: Counts;
  results: RunResult[];
}

export function tally(counts: Counts, keys: string[], each = 1): Counts {
  for (const key of keys) counts[key] = (counts[key] ?? 0) + each;
  return counts;
}

/** A line that an interruption cut short is skipped, so its batch runs again. */
export function readBatches(file: string): Batch[] {
  const lines = existsSync(file) ? readFileSync(file, 'utf8').split('\n') : [];
  return lines.flatMap((line) => {
    try {
      const batch = JSON.parse(line) as Partial<Batch>;
      return batch.version === 1 ? [batch as Batch] : [];
    } catch {
      return [];
    }
  });
}

export function appendBatch(file: string, batch: Batch): void {
  mkdirSync(dirname(file), { recursive: true });
  const cutShort = existsSync(file) && /[^\n]$/.test(readFileSync(file, 'utf8'));
  appendFileSync(file, `${cutShort ? '\n' : ''}${JSON.stringify(batch)}\n`);
}

/** The number of the first teardown of this seed that has no result. */
export function nextIndex(batches: Batch[], seed: string): number {
  const own = batches.filter((batch) => batch.seed === seed);
  return Math.max(0, ...own.map(({ first, results }) => first + results.length));
}

export function summarise(batches: Batch[]) {
  const results = batches.flatMap((batch) => batch.results);
  const sorted = (counts: Counts) =>
    Object.fromEntries(Object.entries(counts).toSorted(([a], [b]) => a.localeCompare(b)));
  const countBy = (keys: (result: RunResult) => string | string[]) =>
    sorted(tally({}, results.flatMap(keys)));
  const sum = (field: 'kills' | 'faults') => {
    const total: Counts = {};
    for (const [key, times] of batches.flatMap((batch) => Object.entries(batch[field])))
      tally(total, [key], times);
    return sorted(total);
  };
  const minutes = batches.reduce((total, { seconds }) => total + seconds, 0) / 60;
  return {
    teardowns: results.length,
    batches: batches.length,
    minutes: Number(minutes.toFixed(1)),
    teardownsPerMinute: Number((results.length / minutes || 0).toFixed(1)),
    commits: [...new Set(batches.flatMap(({ commit }) => commit ?? []))],
    endings: countBy(({ ending }) => ending),
    providers: countBy(({ provider }) => provider),
    variations: countBy(({ variations }) => variations),
    approvals: countBy(({ approvals }) => approvals),
    kills: sum('kills'),
    faults: sum('faults'),
    violations: results.flatMap(({ name, provider, violations }) =>
      violations.map((violation) => `${name} (${provider}): ${violation}`),
    ),
  };
}
