import type { z } from 'zod';
import { Receipt } from '../../receipt.ts';
import { attribute } from '../attributes.ts';
import type { Entry } from '../state.ts';

/** The fields of a receipt that bear on what is gone. */
export const Proof = Receipt.pick({
  id: true,
  endedAt: true,
  cluster: true,
  deleted: true,
  kept: true,
  leftBehind: true,
});
export type Proof = z.infer<typeof Proof>;

const CREATION_TIMES = [
  'createdAt',
  'recordedAt',
  'timeCreated',
  'creationTimestamp',
  'metadata.creationTimestamp',
];

/** A resource that was made after the teardown ended is not one that it deleted. */
export function madeAfter(entry: Entry, { endedAt }: Proof): boolean {
  const end = Date.parse(endedAt);
  return CREATION_TIMES.some((path) => Date.parse(attribute(entry, path) ?? '') > end);
}

/** Azure's ids compare without case. AWS's do not. */
export function cloudKey(id: string): string {
  return id.startsWith('/') ? id.toLowerCase() : id;
}

export function cloudKeysOf(entry: Entry): string[] {
  return ['arn', 'id'].flatMap((path) => attribute(entry, path) ?? []).map(cloudKey);
}
