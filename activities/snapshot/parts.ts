import { createCipheriv, createDecipheriv, hkdfSync, randomBytes } from 'node:crypto';
import type { DnsRecord } from '../../model/cloud/findings.ts';
import { parseExactJson } from '../../model/exact-json.ts';
import type { Manifest } from '../../model/kubernetes/object.ts';
import type { Resource } from '../../model/resource.ts';
import { doc, type Archive } from '../archive/archive.ts';

/** A Secret has `sealed` in place of `manifest`, or neither when no key is configured. */
export interface SavedObject {
  resource: Resource;
  manifest?: Manifest;
  sealed?: string;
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

export async function readParts(archive: Archive, teardownId: string): Promise<Part[]> {
  const names = await partNames(archive, teardownId);
  return Promise.all(names.map((name) => archive.read(partDoc(teardownId, name))));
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

/** Undefined when the key is not the one that sealed it. */
export function unseal(sealed: string, uid: string, secret: string): Manifest | undefined {
  const bytes = Buffer.from(sealed, 'base64');
  const decipher = createDecipheriv('aes-256-gcm', keyFor(secret, uid), bytes.subarray(0, NONCE));
  decipher.setAuthTag(bytes.subarray(NONCE, NONCE + TAG));
  try {
    return parseExactJson(
      Buffer.concat([decipher.update(bytes.subarray(NONCE + TAG)), decipher.final()]).toString(),
    ) as Manifest;
  } catch {
    return undefined;
  }
}
