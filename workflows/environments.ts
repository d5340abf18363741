import type { EnvironmentsRequest } from '../model/environments.ts';
import { failForCaller } from './runtime/failure.ts';
import { prompt } from './runtime/proxies.ts';

/** Lists the environments of a cluster or an account, and leaves the list in the archive. */
export async function environments(request: EnvironmentsRequest): Promise<void> {
  await prompt.listEnvironments(request).catch(failForCaller);
}
