import { createCipheriv, createDecipheriv, hkdfSync, randomBytes } from 'node:crypto';
import { ApplicationFailure } from '@temporalio/activity';
import pLimit from 'p-limit';
import type { DnsRecord } from '../../model/cloud/findings.ts';
import { messageOf } from '../../model/errors.ts';
import { parseExactJson } from '../../model/exact-json.ts';
import type { Ledger } from '../../model/execution/ledger.ts';
import type { KubeObject, Manifest } from '../../model/kubernetes/object.ts';
import { identify, type Resource } from '../../model/resource.ts';
import type { Provenance } from '../../model/snapshot/provenance.ts';
import { holdsSecrets } from '../../model/snapshot/restorable.ts';
import { doc, type Archive } from '../archive/archive.ts';
import { MissingDocument } from '../archive/damage.ts';

/** A Secret has `sealed` in place of `manifest`, or neither when no key is configured. */
export interface SavedObject extends Provenance {
  resource: Resource;
  manifest?: Manifest;
  sealed?: string;
  /** Never stored. The part to read again for the data that `manifest` lacks; see large-data.ts. */
  dataIn?: string;
}

export interface Part {
  objects: SavedObject[];
  dnsRecords: DnsRecord[];
}

export const INDEXES = 'snapshots';
const folderOf = (teardownId: string) => `${INDEXES}/${teardownId}`;
export const partDoc = (teardownId: string, name: string) =>
  doc<Part>('snapshot-part', `${folderOf(teardownId)}/${name}`);

export const partNames = (archive: Archive, teardownId: string) =>
  archive.names(folderOf(teardownId));

/**
 * The oldest first. With the teardown's ledger, a part that has been lost is an error too.
 * A snapshot may not fit in memory, so `keep` gives what is needed of each part's objects.
 */
export async function readParts(
  archive: Archive,
  teardownId: string,
  ledger?: Ledger,
  keep: (objects: SavedObject[], partName: string) => SavedObject[] = (objects) => objects,
): Promise<Part[]> {
  const names = new Set([
    ...(await partNames(archive, teardownId)),
    ...(ledger?.snapshotParts ?? []),
  ]);
  // The journals of 0.1.0 name no parts.
  if (names.size === 0 && ledger?.saved.size)
    throw new MissingDocument(partDoc(teardownId, '*').key);
  return pLimit(4).map(names, async (name) => {
    const part = await archive.read(partDoc(teardownId, name));
    return { ...part, objects: keep(part.objects, name) };
  });
}

export function mustStore(write: Promise<void>): Promise<void> {
  return write.catch((error: unknown) => {
    throw ApplicationFailure.nonRetryable(
      `The snapshot could not be stored, so nothing more is deleted: ${messageOf(error)}`,
    );
  });
}

/** Without `encryptionKey`, the caller must leave out whatever holds secrets. */
export function toSaved(
  object: KubeObject,
  manifest: Manifest,
  provenance: Provenance,
  encryptionKey: string | undefined,
): SavedObject {
  const sealed = encryptionKey && holdsSecrets(object) && seal(manifest, object.uid, encryptionKey);
  return { resource: identify(object), ...provenance, ...(sealed ? { sealed } : { manifest }) };
}

/** Undefined when none was stored, or the key is not the one that sealed it. */
export function manifestIn(
  { resource, manifest, sealed }: SavedObject,
  encryptionKey: string | undefined,
): Manifest | undefined {
  return sealed && encryptionKey ? unseal(sealed, resource.uid, encryptionKey) : manifest;
}

const [NONCE, TAG] = [12, 16];

function keyFor(secret: string, uid: string): Buffer {
  return Buffer.from(hkdfSync('sha256', secret, uid, 'unwind snapshot 1', 32));
}

/** AES-256-GCM, under a key of the object's own, so that no two can be swapped. */
export function seal(manifest: Manifest, uid: string, secret: string): string {
  const nonce = randomBytes(NONCE);
  const cipher = createCipheriv('aes-256-gcm', keyFor(secret, uid), nonce);
  const text = Buffer.concat([cipher.update(JSON.stringify(manifest)), cipher.final()]);
  return Buffer.concat([nonce, cipher.getAuthTag(), text]).toString('base64');
}

/** Undefined when the key is not the one that sealed it, or the text has been changed. */
export function unseal(sealed: string, uid: string, secret: string): Manifest | undefined {
  const bytes = Buffer.from(sealed, 'base64');
  try {
    const decipher = createDecipheriv('aes-256-gcm', keyFor(secret, uid), bytes.subarray(0, NONCE));
    decipher.setAuthTag(bytes.subarray(NONCE, NONCE + TAG));
    return parseExactJson(
      Buffer.concat([decipher.update(bytes.subarray(NONCE + TAG)), decipher.final()]).toString(),
    ) as Manifest;
  } catch {
    return undefined;
  }
}
