import type { StuckRequest } from '../model/stuck/report.ts';
import { failForCaller } from './runtime/failure.ts';
import { prompt } from './runtime/proxies.ts';

/** Diagnoses a cluster's Terminating namespaces, and leaves the report in the archive. */
export async function stuck(request: StuckRequest): Promise<void> {
  await prompt.findStuck(request).catch(failForCaller);
}
