// A snapshot can hold several versions of an object, and several objects of one name.
import type { DnsRecord } from '../cloud/findings.ts';
import type { Ledger } from '../execution/ledger.ts';
import { nameKey } from '../kubernetes/object.ts';
import type { Resource } from '../resource.ts';
import { isPerson, type Provenance } from './provenance.ts';

type Saved = Provenance & { resource: Resource };

/**
 * The last version of each name, from objects in the order in which they were saved. `sameAs` maps
 * the UID of every object to that of the one which is restored under its name.
 */
export function versionsToRestore<T extends Saved>(objects: T[], ledger: Ledger) {
  const latest = new Map(objects.map((object) => [object.resource.uid, object]));
  // Parts are ordered by workers' clocks, and the journal by count.
  const inOrder = [...new Set([...ledger.saved, ...latest.keys()])].flatMap(
    (uid) => latest.get(uid) ?? [],
  );
  const deleted = new Set(ledger.applied('delete').map(({ act }) => act.target.uid));
  // What a controller makes in answer to Unwind's delete is not what the user had.
  const cameBack = (earlier: T, later: T) =>
    deleted.has(earlier.resource.uid) &&
    !isPerson(later.author) &&
    (later.author === undefined || later.author !== earlier.author);

  const sameAs = new Map<string, string>();
  const namesakes = Map.groupBy(inOrder, ({ resource }) => nameKey(resource));
  const chosen = [...namesakes.values()].map((all) => {
    const last = all.reduce((earlier, later) => (cameBack(earlier, later) ? earlier : later));
    for (const { resource } of all) sameAs.set(resource.uid, last.resource.uid);
    return last;
  });
  return { chosen, sameAs };
}

export function lastOfEachRecord(records: DnsRecord[]): DnsRecord[] {
  const keyOf = ({ resource, zone, zoneId, name, type, setIdentifier }: DnsRecord) =>
    JSON.stringify([resource.account, zone, zoneId, name, type, setIdentifier]);
  return [...new Map(records.map((record) => [keyOf(record), record])).values()];
}
