import { BadInput } from '../errors.ts';
import { findAll } from './address.ts';
import { attribute } from './attributes.ts';
import type { PruneDecisions } from './prune-decisions.ts';
import type { Entry, State } from './state.ts';

/** Takes the user's word that what these addresses name is gone. */
export function removeNamed(state: State, addresses: string[], decisions: PruneDecisions): void {
  for (const named of findAll(state, addresses)) {
    const current = new Map(named.filter(({ copy }) => !copy).map((one) => [one.address, one]));
    for (const entry of named) {
      if (entry.type === 'pulumi:pulumi:Stack') {
        throw new BadInput(`${entry.address} is the stack itself. Name what in it is gone.`);
      }
      const successor = current.get(entry.address);
      if (successor && !isSameThing(entry, successor)) {
        decisions.doubt(entry, 'it is an earlier resource at that address, and may still exist');
      } else decisions.remove(entry, 'your-word', 'you said that it is gone');
    }
  }
}

function isSameThing(copy: Entry, successor: Entry): boolean {
  return copy.copy === 'absent' || attribute(copy, 'id') === attribute(successor, 'id');
}
