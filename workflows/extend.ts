import type { Extension } from '../model/sweep/sweep.ts';
import type { ExtendRequest } from './contract.ts';
import { failForCaller } from './runtime/failure.ts';
import { prompt } from './runtime/proxies.ts';

/** Postpones an expiry. It is a workflow because only workers hold credentials. */
export function extend(request: ExtendRequest): Promise<Extension> {
  return prompt
    .planExtension(request)
    .then((postponement) => prompt.applyExtension(postponement))
    .catch(failForCaller);
}
