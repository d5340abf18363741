// The rules of `pulumi stack import` that repairing links and order does not already meet.
import { BadInput } from '../../errors.ts';
import { addressLines } from '../address.ts';
import { isObject, type JsonObject } from '../json.ts';
import { listAt } from '../shape.ts';
import { partsOf, type PulumiResource } from './resource.ts';

/** Gives the digest of a text, in hexadecimal. */
export type Sha256 = (text: string) => string;

/** Throws for a fault that only the user can settle, by saying what is gone. */
export function requireSound(kept: PulumiResource[]): void {
  const live = new Set<string>();
  const absent = new Set<string>();
  for (const { entry, raw } of kept) {
    if (entry.provider?.copy === 'absent' && raw.pendingReplacement !== true) {
      absent.add(`${entry.provider.address} (absent)`);
    }
    if (entry.copy) continue;
    if (live.has(entry.address)) {
      throw new BadInput(`${entry.address} is a duplicate: two entries have this URN.`);
    }
    live.add(entry.address);
  }
  if (absent.size === 0) return;
  throw new BadInput(
    'Resources refer to a provider that is missing from the state, so Pulumi would refuse the ' +
      `result. If they are gone, name it with --gone:${addressLines([...absent])}`,
  );
}

/** Faults that have nothing to do with links. They pass through, with a warning. */
export function otherFaults(deployment: JsonObject, kept: PulumiResource[], sha256: Sha256) {
  const faults: string[] = [];
  const { version, magic } = isObject(deployment.manifest) ? deployment.manifest : {};
  if ((magic ?? '') !== (typeof version === 'string' && version ? sha256(version) : '')) {
    faults.push('manifest.magic does not match manifest.version');
  }
  const prefix = `urn:pulumi:${partsOf(kept[0]?.entry.address ?? '').stack}::`;
  for (const { entry, raw, id } of kept) {
    if (!entry.address.startsWith(prefix)) faults.push(`${entry.address} is of another stack`);
    if (id && raw.custom !== true) faults.push(`${entry.address} has an id but is not custom`);
    if (!id && entry.role === 'provider') faults.push(`${entry.address} has no id`);
  }
  const uuids = listAt(deployment.snippets, 'snippets').map((one) => isObject(one) && one.uuid);
  if (new Set(uuids.filter(Boolean)).size < uuids.length) {
    faults.push('a snippet has no UUID of its own');
  }
  return faults.map((fault) => `Pulumi will refuse a fault that the input already had: ${fault}.`);
}
