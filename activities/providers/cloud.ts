import { decideDns } from '../../model/cloud/dns/decide.ts';
import type { CloudFinding, CloudScope, DnsRecord } from '../../model/cloud/findings.ts';
import type { CloudListing } from '../../model/cloud/near-matches.ts';
import { goes, recall } from '../../model/cloud/scope.ts';
import type { DnsSettings } from '../../model/config/dns.ts';
import { Refused } from '../../model/errors.ts';
import { describe } from '../../model/resource.ts';
import { ownershipDecrypter } from './decrypt.ts';
import { observeResources, type ClusterResources } from './observe-resources.ts';
import { checkPresence, recordExists, withZones, type Presence } from './presence.ts';
import type { DnsService, ManagedCluster } from './provider.ts';
import type { IdentitySource, WriteOutcome } from './resource-type.ts';

/** A cluster's cloud and DNS together, as a teardown uses them. */
export interface Cloud {
  /** With `zoneRecords` from an earlier listing, the zones are not read, and nothing may be deleted. */
  observe(
    scope: CloudScope,
    signal: AbortSignal,
    zoneRecords?: DnsRecord[],
  ): Promise<ObservedCloud>;
  managed?: ManagedCluster;
  dns?: DnsService;
  identitySource?: IdentitySource;
}

export interface ObservedCloud extends Presence {
  findings: CloudFinding[];
  /** All that was listed, whoever's it is, for the search for near matches. */
  listings: CloudListing[];
  /** Every record in the configured zones. */
  zoneRecords: DnsRecord[];
  /** The records behind the DNS findings that are to be deleted, for the snapshot. */
  dnsRecords: DnsRecord[];
  /** Sentences on what was not checked, such as DNS when none is configured. */
  notChecked: string[];
  /** Makes one attempt at one of these findings, whose decision must be `delete` or `edit`. */
  apply(finding: CloudFinding, signal: AbortSignal): Promise<WriteOutcome>;
}

interface CloudParts {
  cluster?: ClusterResources;
  managed?: ManagedCluster;
  dns?: { service: DnsService; settings: DnsSettings };
}

/** Joins one cloud's resources with one DNS service's records. Either may be missing. */
export function joinCloud({ cluster, managed, dns }: CloudParts): Cloud {
  const key = dns?.settings.txtEncryptionKey;
  const decrypt = key ? ownershipDecrypter(key) : undefined;
  const notChecked = [
    ...(cluster ? [] : ['Cloud resources: the cluster has no cloud settings.']),
    ...(dns ? [] : ['DNS records: the cluster has no dns settings.']),
  ];
  return {
    managed,
    dns: dns?.service,
    identitySource: cluster?.resources.identitySource,
    async observe(scope, signal, zoneRecords) {
      // Once one listing fails, the others must not go on retrying behind the caller's back.
      const failed = new AbortController();
      const reading = AbortSignal.any([signal, failed.signal]);
      const stopOthers = (error: unknown) => {
        failed.abort();
        throw error;
      };
      const [cloud, records = []] = await Promise.all([
        cluster && observeResources(cluster, scope, reading),
        zoneRecords ?? dns?.service.list(reading),
      ]).catch(stopOthers);
      const found = cloud?.findings ?? [];
      const { findings, batches, listing } = dns
        ? decideDns(records, found, scope, dns.settings, { decrypt, listing: cloud?.listing })
        : { findings: found, batches: undefined, listing: undefined };
      const presence = await checkPresence(scope.tracked ?? [], findings, async (resource) =>
        resource.kind.startsWith('Dns')
          ? dns && recordExists(resource, records, dns.settings, recall(scope, resource.uid)?.memo)
          : cloud?.exists(resource),
      ).catch(stopOthers);
      return {
        findings: withZones(findings, records),
        ...presence,
        listings: [cloud?.listing, listing].filter((it) => it !== undefined),
        notChecked: [
          ...notChecked,
          ...(cloud?.notChecked ?? []),
          ...presence.notChecked,
          ...uncheckedDisks(scope, cluster),
        ],
        zoneRecords: records,
        dnsRecords: [...new Set([...(batches?.values() ?? [])].flat())],
        async apply({ resource }, attempt) {
          const batch = batches?.get(resource.uid);
          if (dns && batch) return dns.service.remove(batch, attempt);
          const isIt = (it: { resource: { uid: string } }) => it.resource.uid === resource.uid;
          const [final, own] = [findings.find(isIt), found.find(isIt)];
          if (cloud && own && (final?.decision === 'delete' || final?.decision === 'edit')) {
            return cloud.remove(own, attempt);
          }
          throw new Refused(`${describe(resource)} was not found to be deleted or edited`);
        },
      };
    },
  };
}

/** Sentences on the disks that were to go, and that no resource type covers. */
function uncheckedDisks({ volumes }: CloudScope, cluster?: ClusterResources): string[] {
  const types = cluster?.resources.types ?? [];
  return volumes
    .filter((it) => goes(it) && !types.some(({ volumeDrivers }) => volumeDrivers?.test(it.driver)))
    .map(
      ({ driver, handle, name }) =>
        `Whether ${driver} deleted the disk ${handle} of PersistentVolume ${name}.`,
    );
}
