import { Refused } from '../errors.ts';
import { count } from '../text.ts';
import { addressLines } from './address.ts';
import { removeNamed } from './by-word.ts';
import { PruneDecisions, type Removal } from './prune-decisions.ts';
import { reaching } from './graph.ts';
import { removeProvenCloudResources } from './receipt/cloud.ts';
import { removeProvenCluster } from './receipt/cluster.ts';
import { removeProvenObjects } from './receipt/objects.ts';
import type { Proof } from './receipt/proof.ts';
import { isCluster } from './residence/catalogue.ts';
import { removeResidents } from './residence/residents.ts';
import { labelOf, type Entry, type State } from './state.ts';

export interface PruneOptions {
  /** Addresses that the user says are gone. */
  gone?: string[];
  proof?: Proof;
  allowProtected?: boolean;
}

/** Addresses and fixed wording only: it holds no value from the state. */
export interface PruneReport {
  format: State['format'];
  removed: ({ address: string } & Removal)[];
  /** What may have been inside and was kept. Each address can be given to `--gone`. */
  undecided: { address: string; reason: string }[];
  repaired: string[];
  /** What still exists and depended on something removed, in a safe deletion order. */
  destroyNext: string[];
  warnings: string[];
}

export function prune(state: State, options: PruneOptions): { text: string; report: PruneReport } {
  const { entries, format } = state;
  const { gone = [], proof, allowProtected } = options;
  const decisions = new PruneDecisions();
  removeNamed(state, gone, decisions);
  if (proof) {
    removeProvenCluster(entries, proof, decisions);
    removeProvenCloudResources(entries, proof, decisions);
    removeProvenObjects(entries, proof, decisions);
  }
  removeResidents(state, decisions);
  if (!allowProtected) refuseProtected(entries.filter(decisions.isGone));

  const { text, repaired, warnings } = state.without(new Set(decisions.removed.keys()));
  const stays = (entry: Entry) => !decisions.isGone(entry);
  const report: PruneReport = {
    format,
    removed: [...decisions.removed].map(([entry, why]) => ({ address: labelOf(entry), ...why })),
    undecided: [...decisions.doubts]
      .filter(([entry]) => stays(entry))
      .map(([entry, reason]) => ({ address: labelOf(entry), reason })),
    repaired: repaired.map(labelOf),
    destroyNext: toDestroyNext(entries, decisions).map(labelOf),
    warnings: [...decisions.warnings, ...warnings],
  };
  return { text, report };
}

/** Another cluster is never among them, nor what is reached only by way of one or of a provider. */
function toDestroyNext(entries: Entry[], { isGone, doubts }: PruneDecisions): Entry[] {
  const dependents = reaching(
    entries,
    isGone,
    (_, from) => !isCluster(from) && from.role !== 'provider',
  );
  const mayBeGone = ({ provider }: Entry) => provider !== undefined && doubts.has(provider);
  return [...dependents]
    .filter((one) => one.role === 'resource' && !one.retained && !isGone(one) && !mayBeGone(one))
    .reverse();
}

function refuseProtected(removed: Entry[]): void {
  const addresses = removed.filter((entry) => entry.protected).map(labelOf);
  if (addresses.length === 0) return;
  throw new Refused(
    `This would remove ${count(addresses.length, 'protected resource')} from the state. ` +
      `Add --allow-protected to go on.${addressLines(addresses)}`,
  );
}
