import { setTimeout as sleep } from 'node:timers/promises';
import { eventually } from '../../infra/lab/process.ts';
import type { World } from './world.ts';

export const PAST = '2020-01-31';
export const expires = (when: string) => ({ annotations: { 'unwind/expires': when } });
export const namesOf = (entries) => entries.map(({ name }) => name).sort();
export const byName = (entries, field: string) =>
  Object.fromEntries(entries.map((entry) => [entry.name, entry[field]]));

/** `eventually`, at a pace that leaves the processor to the product. */
export function patiently<T>(what: string, check: () => T | Promise<T>) {
  return eventually(what, () => sleep(300).then(check), 150_000);
}

export async function runSweep(world: World, body = {}) {
  const { id } = await world.approver.startSweep(body);
  return patiently('the sweep to end', async () => {
    const sweep = await world.approver.sweep(id);
    return sweep.state !== 'running' && sweep;
  });
}
