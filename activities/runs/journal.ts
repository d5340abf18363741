import { randomUUID } from 'node:crypto';
import pLimit from 'p-limit';
import { Ledger, type JournalEntry } from '../../model/execution/ledger.ts';
import { doc, renameField, type Archive, type Doc } from '../archive/archive.ts';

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

/** A run's append-only record in the archive, and the ledger that it adds up to. */
export class Journal {
  readonly ledger: Ledger;
  readonly #archive: Archive;
  readonly #runId: string;
  #length: number;

  private constructor(archive: Archive, runId: string, entries: JournalEntry[]) {
    this.#archive = archive;
    this.#runId = runId;
    this.#length = entries.length;
    this.ledger = new Ledger(entries);
  }

  static async open(archive: Archive, runId: string): Promise<Journal> {
    const names = await archive.names(folderOf(runId));
    return new Journal(
      archive,
      runId,
      await pLimit(16).map(names, (name) => archive.read(entryDoc(runId, name))),
    );
  }

  async append(entry: Omit<JournalEntry, 'at'> | undefined): Promise<void> {
    if (!entry) return;
    const stamped = { at: Date.now(), ...entry };
    // Ordered by count, not by any worker's clock. The suffix keeps two writers apart.
    const name = `${String(this.#length++).padStart(8, '0')}-${randomUUID().slice(0, 8)}`;
    await this.#archive.write(entryDoc(this.#runId, name), stamped);
    this.ledger.apply(stamped);
  }
}
