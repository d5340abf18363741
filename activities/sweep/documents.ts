import { idPrefix, timeOfId } from '../../model/ids.ts';
import type { RunState } from '../../model/run-state.ts';
import type { EnvironmentExpiry } from '../../model/sweep/candidate.ts';
import type { Skipped, Sweep } from '../../model/sweep/sweep.ts';
import { doc, type Archive } from '../archive/archive.ts';
import type { ListOptions } from '../archive/store.ts';

export const SWEEPS = 'sweeps';
export const WARNED = 'warned';

export type StoredSweep = Sweep & { workflowId: string };

export const sweepDoc = (id: string) => doc<StoredSweep>('sweep', `${SWEEPS}/${id}`);

/** What a sweep found. It is written once, so a repeated activity starts the same teardowns. */
export interface SweepList {
  /** `teardownId` is the id that its teardown will have, or, with a `running` state, already has. */
  expired: (EnvironmentExpiry & { teardownId: string; running?: RunState })[];
  skipped: Skipped[];
  expiring: EnvironmentExpiry[];
  /** Only a dry run keeps these. */
  upcoming?: EnvironmentExpiry[];
  /** Set when there are more to start than `maxPerRun` allows. */
  excess?: string;
}

export const sweepListDoc = (id: string) =>
  doc<SweepList>('sweep-findings', `${SWEEPS}/${id}/findings`);

/** The expiries that this sweep was the first to warn of. */
export const warningsDoc = (id: string) =>
  doc<EnvironmentExpiry[]>('sweep-warnings', `${SWEEPS}/${id}/warnings`);

/** The id of the sweep that warned of one expiry. */
export const warnedDoc = (digest: string) => doc<string>('warned', `${WARNED}/${digest}`);

/** Newest first. `after` is a sweep's id. */
export async function newestSweeps(
  archive: Archive,
  options: ListOptions & { limit: number },
): Promise<StoredSweep[]> {
  const ids = await archive.names(SWEEPS, { ...options, prefix: idPrefix('sweep') });
  const sweeps = await Promise.all(ids.map((id) => findStoredSweep(archive, id)));
  return sweeps.filter((sweep) => sweep !== undefined);
}

/** A sweep whose document is damaged counts as failed, and its message names the document. */
export async function findStoredSweep(
  strict: Archive,
  id: string,
): Promise<StoredSweep | undefined> {
  const archive = strict.skippingDamaged();
  const sweep = await archive.find(sweepDoc(id));
  const { damaged } = archive;
  if (damaged.length === 0) return sweep;
  return {
    id,
    workflowId: `sweep/${id}`,
    state: 'failed',
    message: `${damaged.join(' ')} What this sweep did is not known.`,
    trigger: 'request',
    dryRun: false,
    requestedBy: 'unknown',
    requestedAt: timeOfId(id),
    expired: [],
    skipped: [],
    damaged,
  };
}
