// external-dns also publishes for pods and nodes, and through its unstructured source for any kind.
// Listing them all is costly, so it is done only while a DNS record is about to be deleted.
import { asksFor } from '../../model/cloud/dns/publishers.ts';
import type { Exposure } from '../../model/cloud/findings.ts';
import { isSameObject } from '../../model/cloud/near-matches.ts';
import { EXPOSURE_TYPES, toExposure } from '../../model/kubernetes/exposures.ts';
import { isCustom, type ApiKind } from '../../model/kubernetes/kinds.ts';
import type { KubeObject } from '../../model/kubernetes/object.ts';
import type { KubeApi } from '../kubernetes/api.ts';
import { Reader } from '../kubernetes/reader.ts';
import type { ObservedCloud } from '../providers/cloud.ts';

export interface OtherPublishers {
  /** Objects that stay, of kinds that `EXPOSURE_TYPES` lacks, which ask for a record that would go. */
  exposures: Exposure[];
  notChecked: string[];
}

export async function findOtherPublishers(
  api: KubeApi,
  { dnsRecords, listings }: ObservedCloud,
  stays: (object: KubeObject) => boolean,
): Promise<OtherPublishers> {
  if (dnsRecords.length === 0) return { exposures: [], notChecked: [] };
  // The zones show which kinds external-dns is set to read. Those are read in full.
  const published = listings
    .filter(({ setting }) => setting === 'dns.ownerId')
    .flatMap(({ resources, configured }) => resources.filter((it) => it.taggedFor === configured));
  const labels = new Set(
    published.flatMap((it) => it.madeFor.map(({ kind }) => kind.toLowerCase())),
  );
  const isPublished = ({ kind }: ApiKind) => labels.has(kind.toLowerCase());

  const reader = await Reader.open(api);
  const kinds = reader.inventory.kinds.filter(
    (kind) =>
      !EXPOSURE_TYPES.includes(kind.type) &&
      (isCustom(kind) || isPublished(kind) || ['Pod', 'Node'].includes(kind.type)),
  );
  const going = new Set(dnsRecords.map(({ resource }) => resource.uid));
  const owners = published.flatMap((it) => (going.has(it.resource.uid) ? it.madeFor : []));
  const matters = (object: KubeObject) => {
    if (!stays(object)) return false;
    const exposure = toExposure(object, 'stays');
    return (
      dnsRecords.some((record) => asksFor(exposure, record)) ||
      owners.some((owner) => isSameObject(owner, object))
    );
  };
  await reader.read(kinds, false, (kind) => ({ full: isPublished(kind) }), matters);
  return {
    exposures: reader.inventory.all.map((object) => toExposure(object, 'stays')),
    notChecked: reader.inventory.gaps
      .filter(({ cause }) => cause === 'forbidden')
      .map(
        ({ what }) => `Whether any ${what} asks for a DNS name that goes: it may not be listed.`,
      ),
  };
}
