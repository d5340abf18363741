// Most of a large snapshot is the data of ConfigMaps and Secrets, which nothing is decided by.
// It stays in the archive until its object is needed whole.
import { LRUCache } from 'lru-cache';
import type { Archive } from '../archive/archive.ts';
import { DamagedDocument } from '../archive/damage.ts';
import { manifestIn, partDoc, type Part, type SavedObject } from './parts.ts';

const LEAST_CHARACTERS = 16 * 1024;

export class LargeData {
  readonly #archive: Archive;
  readonly #teardownId: string;
  readonly #key: string | undefined;
  /** Objects are needed in about the order in which they were saved. */
  readonly #parts = new LRUCache<string, Promise<Part>>({ max: 4 });

  constructor(archive: Archive, teardownId: string, encryptionKey: string | undefined) {
    this.#archive = archive;
    this.#teardownId = teardownId;
    this.#key = encryptionKey;
  }

  readonly leaveOut = (objects: SavedObject[], partName: string): SavedObject[] =>
    objects.map((saved) => {
      const { kind, apiVersion } = saved.resource;
      if (apiVersion !== 'v1' || !['ConfigMap', 'Secret'].includes(kind)) return saved;
      const whole = manifestIn(saved, this.#key);
      if (!whole) return saved;
      const { data, binaryData, ...manifest } = whole;
      if (JSON.stringify([data, binaryData]).length < LEAST_CHARACTERS) return saved;
      return { ...saved, manifest, sealed: undefined, dataIn: partName };
    });

  /** The fields that were left out of the object's manifest, if any were. */
  async read({ resource, dataIn }: Pick<SavedObject, 'resource' | 'dataIn'>): Promise<object> {
    if (!dataIn) return {};
    const doc = partDoc(this.#teardownId, dataIn);
    const part = this.#parts.get(dataIn) ?? this.#archive.read(doc);
    this.#parts.set(dataIn, part);
    const saved = (await part).objects.findLast((each) => each.resource.uid === resource.uid);
    const whole = saved && manifestIn(saved, this.#key);
    if (!whole) throw new DamagedDocument(doc.key, 'changed while it was being read');
    const { data, binaryData } = whole;
    return { ...(data !== undefined && { data }), ...(binaryData !== undefined && { binaryData }) };
  }
}
