import type { OrphanRequest } from '../model/orphans.ts';
import { failForCaller } from './runtime/failure.ts';
import { prompt } from './runtime/proxies.ts';

/** Searches the clouds without deleting, and leaves the report in the archive. */
export async function orphans(request: OrphanRequest): Promise<void> {
  await prompt.findOrphans(request).catch(failForCaller);
}
