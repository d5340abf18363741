import { randomUUID } from 'node:crypto';
import pLimit from 'p-limit';
import { Ledger, type JournalEntry } from '../../model/execution/ledger.ts';
import { doc, renameField, type Archive, type Doc } from '../archive/archive.ts';
import { MissingDocument } from '../archive/damage.ts';

const folderOf = (runId: string) => `runs/${runId}/journal`;
const entryDoc = (runId: string, name: string): Doc<JournalEntry> => ({
  ...doc<JournalEntry>('journal-entry', `${folderOf(runId)}/${name}`),
  // Version 1 stores each `decision` as `fate`.
  codec: {
    toStored: (entry) => renamed(entry, 'decision', 'fate'),
    fromStored: (stored) => renamed(stored as JournalEntry, 'fate', 'decision'),
  },
});

function renamed(entry: JournalEntry, from: string, to: string): JournalEntry {
  const each = <T>(items?: T[]) => items?.map((item) => renameField<T>(item, from, to));
  return { ...entry, findings: each(entry.findings), volumes: each(entry.volumes) };
}

const positionOf = (name: string) => Number.parseInt(name, 10);
const numbered = (position: number) => String(position).padStart(8, '0');

/** An entry's number counts those before it. Two writers can share a number, but never skip ahead. */
const firstGap = (names: string[]) => names.findIndex((name, index) => positionOf(name) > index);

/** A run's append-only record in the archive, and the ledger that it adds up to. */
export class Journal {
  readonly ledger: Ledger;
  readonly #archive: Archive;
  readonly #runId: string;
  readonly #oneAtATime = pLimit(1);
  #length: number;

  private constructor(archive: Archive, runId: string, entries: JournalEntry[], length: number) {
    this.#archive = archive;
    this.#runId = runId;
    this.#length = length;
    this.ledger = new Ledger(entries);
  }

  /** In an archive that skips damaged documents, the ledger adds up the entries that can be read. */
  static async open(archive: Archive, runId: string): Promise<Journal> {
    const folder = folderOf(runId);
    let names = await archive.names(folder);
    // A listing can miss an entry that is written while it runs.
    if (firstGap(names) >= 0) names = await archive.names(folder);
    const gap = firstGap(names);
    if (gap >= 0) archive.skipOrThrow(new MissingDocument(`${folder}/${numbered(gap)}-*.json`));
    const entries = await pLimit(16).map(names, (name) =>
      archive.readOrSkip(entryDoc(runId, name)),
    );
    const length = Math.max(names.length, positionOf(names.at(-1) ?? '') + 1 || 0);
    const readable = entries.filter((entry) => entry !== undefined);
    return new Journal(archive, runId, readable, length);
  }

  async append(entry: Omit<JournalEntry, 'at'> | undefined): Promise<void> {
    if (!entry) return;
    await this.#oneAtATime(async () => {
      const stamped = { at: Date.now(), ...entry };
      // Ordered by count, not by any worker's clock. The suffix keeps two writers apart.
      const name = `${numbered(this.#length)}-${randomUUID().slice(0, 8)}`;
      await this.#archive.write(entryDoc(this.#runId, name), stamped);
      this.#length++;
      this.ledger.apply(stamped);
    });
  }
}
