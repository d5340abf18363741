import { prune, type PruneOptions } from '../../../model/state/prune.ts';
import { readState } from '../../../model/state/read.ts';
import { sha256 } from './pulumi.ts';

export const read = (text: string) => readState(text, sha256);

/** A URN's name. A Terraform address stays, but for its provider's registry. */
export function short(address: string): string {
  return address
    .replace(/^urn:pulumi:.*?::.*?::.*?::/, '')
    .replace(/provider\["[^"]*\/(\w+)"\]/, 'provider.$1');
}

/** Prunes, and gives the report's lists as short names too. */
export function pruned(input: string, options: PruneOptions | string) {
  const { text, report } = prune(
    read(input),
    typeof options === 'string' ? { gone: [options] } : options,
  );
  const names = (list: { address: string }[]) => list.map(({ address }) => short(address)).sort();
  return {
    text,
    report,
    removed: names(report.removed),
    undecided: names(report.undecided),
    destroyNext: report.destroyNext.map(short),
  };
}
