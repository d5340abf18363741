import type { JsonObject } from './json.ts';

export type LinkKind =
  'provider' | 'parent' | 'dependency' | 'property' | 'deletedWith' | 'replaceWith' | 'viewOf';

export interface Link {
  to: Entry;
  kind: LinkKind;
  /** For a `property` link, the input that was computed from the target. */
  property?: string;
}

/** One thing in a state, whatever the format. */
export interface Entry {
  /** A URN, or a Terraform instance's or provider's address. */
  address: string;
  /** Tells a replaced copy that awaits deletion from its successor, which has the same address. */
  copy?: string;
  /** A provider's is `provider:` and its plugin's name. */
  type: string;
  /**
   * A `reading` is a data source or a resource that the stack only reads. A `group` stands for all
   * instances of a Terraform resource, which keeps the number of links linear. It is never shown.
   */
  role: 'resource' | 'provider' | 'component' | 'reading' | 'group';
  links: Link[];
  provider?: Entry;
  /** Where to look for an attribute, best first. Nothing from here is ever shown. */
  values: JsonObject[];
  protected?: boolean;
  /** Destroying the stack would not delete it. */
  retained?: boolean;
}

export interface Names {
  /** Addresses that may stand for several entries, as a resource's does for its instances. */
  full: string[];
  short: string[];
}

export interface Rewritten {
  text: string;
  /** Entries that stay, and whose links changed. */
  repaired: Entry[];
  warnings: string[];
}

export interface State {
  format: 'pulumi' | 'terraform';
  /** Each comes after all that it links to. */
  entries: Entry[];
  namesOf(entry: Entry): Names;
  /** The state's text without these entries, and with no link to them. */
  without(removed: ReadonlySet<Entry>): Rewritten;
  /** Commands that load a file into the backend, as words. The first is the likeliest. */
  loadCommands(file: string): string[][];
}

/** The address that names this entry and no other. */
export function labelOf({ address, copy }: Entry): string {
  return copy ? `${address} (${copy})` : address;
}

export function addTo<K, V>(lists: Map<K, V[]>, key: K, value: V): void {
  const list = lists.get(key);
  if (list) list.push(value);
  else lists.set(key, [value]);
}
