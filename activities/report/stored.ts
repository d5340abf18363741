// Summaries are stored in batches, by the day of their ids, so that a year is a few hundred reads.
// A batch never changes. Its replacement has a new name and holds all that it held, and only then is
// it deleted. So any number of workers may write at once, and any may die, and no summary is lost.
import { randomUUID } from 'node:crypto';
import { LRUCache } from 'lru-cache';
import pLimit from 'p-limit';
import { timeOfId } from '../../model/ids.ts';
import type { TeardownSummary } from '../../model/report/summary.ts';
import { doc, type Archive } from '../archive/archive.ts';

const SUMMARIES = 'summaries';
const MOST_CACHED = 100_000;
const MOST_ATTEMPTS = 20;

const batchDoc = (name: string) => doc<TeardownSummary[]>('summaries', `${SUMMARIES}/${name}`);

export const dayOf = (id: string) => timeOfId(id).slice(0, 10);

export interface Stored {
  summaries: Map<string, TeardownSummary>;
  /** The names of the batches that were read whole. */
  batches: string[];
  damaged: string[];
}

export class StoredSummaries {
  readonly #archive: Archive;
  readonly #cache = new LRUCache<string, TeardownSummary[]>({
    maxSize: MOST_CACHED,
    sizeCalculation: (batch) => batch.length + 1,
  });

  constructor(archive: Archive) {
    this.#archive = archive;
  }

  /** From the first day to the last, both included. */
  async read(firstDay: string, lastDay = firstDay): Promise<Stored> {
    const prefix = firstDay === lastDay ? firstDay : '';
    const list = async () =>
      (await this.#archive.names(SUMMARIES, { prefix })).filter(
        (name) => name >= firstDay && name.slice(0, lastDay.length) <= lastDay,
      );
    let names = await list();
    for (let attempt = 0; attempt < MOST_ATTEMPTS; attempt++) {
      const stored = await this.#readAll(names);
      // A batch may have been replaced meanwhile, and one listing can miss both it and its heir.
      const again = await list();
      if (again.join() === names.join()) return stored;
      names = again;
    }
    throw new Error("The archive's summaries keep changing. Try again.");
  }

  /** Stores one day's new summaries, in one batch with those that were read. */
  async replace(day: string, read: Stored, fresh: TeardownSummary[]): Promise<void> {
    if (fresh.length === 0 && read.batches.length < 2) return;
    const all = [...read.summaries.values(), ...fresh];
    await this.#archive.write(batchDoc(`${day}.${randomUUID()}`), all);
    for (const name of read.batches) await this.#archive.store.delete(batchDoc(name).key);
  }

  async #readAll(names: string[]): Promise<Stored> {
    const archive = this.#archive.skippingDamaged();
    const stored: Stored = { summaries: new Map(), batches: [], damaged: [] };
    await pLimit(16).map(names, async (name) => {
      const batch = this.#cache.get(name) ?? (await archive.readOrSkip(batchDoc(name)));
      if (!batch) return;
      this.#cache.set(name, batch);
      stored.batches.push(name);
      for (const summary of batch) stored.summaries.set(summary.id, summary);
    });
    return { ...stored, damaged: archive.damaged };
  }
}
