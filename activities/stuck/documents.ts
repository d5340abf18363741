import type { TeardownRequest } from '../../model/run.ts';
import type { Declined } from '../../model/stuck/watch.ts';
import { doc } from '../archive/archive.ts';

export const ADOPTIONS = 'adoptions';
export const DECLINED = 'declined';

/**
 * Named `UID.NUMBER`, after the namespace. The first worker to write it chooses the teardown's id,
 * and the others start that same one.
 */
export const adoptionDoc = (name: string) =>
  doc<TeardownRequest>('request', `${ADOPTIONS}/${name}`);

/** Named `UID.TEARDOWN`. */
export const declinedDoc = (name: string) => doc<Declined>('declined', `${DECLINED}/${name}`);
