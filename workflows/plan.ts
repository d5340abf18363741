import type { PlanRequest } from './contract.ts';
import { failForCaller } from './runtime/failure.ts';
import { prompt } from './runtime/proxies.ts';

/** Plans without deleting. It is a workflow because only workers hold credentials. */
export async function plan(request: PlanRequest): Promise<void> {
  await prompt.preview(request).catch(failForCaller);
}
