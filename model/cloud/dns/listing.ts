// The zones' published records, in the form in which near matches are sought.
import type { CloudListing } from '../near-matches.ts';
import { sourceOf } from './labels.ts';
import type { Entry } from './registry.ts';

export function dnsListing(entries: Entry[], ownerId: string): CloudListing {
  const resources = entries.flatMap(({ record, ownerships: [ownership] }) => {
    const source = ownership && sourceOf(ownership.labels);
    if (!source) return [];
    const { resource, values: addresses, name: hostname } = record;
    return {
      resource,
      taggedFor: ownership.labels.ownerId,
      madeFor: [source],
      addresses,
      hostname,
    };
  });
  return { setting: 'dns.ownerId', configured: ownerId, resources };
}
