import { findAll } from './address.ts';
import { isShown, reaching } from './graph.ts';
import { labelOf, type Entry, type LinkKind, type State } from './state.ts';

export interface Dependent {
  address: string;
  copy?: string;
  type: string;
  /** Its links to others in the list. In Terraform, one may name all instances of a resource. */
  links: { to: string; kind: LinkKind }[];
}

/** All that depends on the address, in a safe deletion order, itself last. Groups are included. */
export function findDependents(state: State, address: string): Entry[] {
  const targets = new Set(findAll(state, [address]).flat());
  return [...reaching(state.entries, (entry) => targets.has(entry))].reverse();
}

export function describeDependents(found: Entry[]): Dependent[] {
  const listed = new Set(found);
  return found.filter(isShown).map(({ address, copy, type, links }) => ({
    address,
    copy,
    type,
    links: links
      .filter(({ to }) => listed.has(to))
      .map(({ to, kind }) => ({ to: labelOf(to), kind })),
  }));
}

/** Each address once, though a replaced copy shares it. */
export function addressesOf(found: Entry[]): string[] {
  const addresses = found.filter(isShown).map(({ address }) => address);
  return [...new Set(addresses.reverse())].reverse();
}
