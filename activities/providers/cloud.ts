import { checkPresence, recordExists } from './presence.ts';
import { judgeDns } from '../../model/cloud/dns/judge.ts';
import type { DnsSettings } from '../../model/config/dns.ts';
import { describe } from '../../model/resource.ts';
import { ownershipDecrypter } from './decrypt.ts';
import type { Cloud, CloudProvider, DnsProvider } from './provider.ts';

/** Joins one cloud's resources with one DNS service's records. Either may be missing. */
export function joinCloud(
  provider: CloudProvider | undefined,
  dns: { provider: DnsProvider; settings: DnsSettings } | undefined,
): Cloud {
  const key = dns?.settings.txtEncryptionKey;
  const decrypt = key ? ownershipDecrypter(key) : undefined;
  const notChecked = [
    ...(provider ? [] : ['Cloud resources: the cluster has no cloud settings.']),
    ...(dns ? [] : ['DNS records: the cluster has no dns settings.']),
  ];
  return {
    managed: provider?.managed,
    dns: dns?.provider,
    async survey(scope, signal) {
      // Once one listing fails, the others must not go on retrying behind the caller's back.
      const failed = new AbortController();
      const reading = AbortSignal.any([signal, failed.signal]);
      const stopOthers = (error: unknown) => {
        failed.abort();
        throw error;
      };
      const [cloud, records = []] = await Promise.all([
        provider?.survey(scope, reading),
        dns?.provider.list(reading),
      ]).catch(stopOthers);
      const found = cloud?.findings ?? [];
      const { findings, batches, listing } = dns
        ? judgeDns(records, found, scope, dns.settings, decrypt)
        : { findings: found, batches: undefined, listing: undefined };
      const presence = await checkPresence(scope.tracked ?? [], findings, async (resource) =>
        resource.kind.startsWith('Dns')
          ? dns && recordExists(resource, records, dns.settings)
          : cloud?.exists(resource),
      ).catch(stopOthers);
      return {
        findings,
        ...presence,
        listings: [...(cloud?.listings ?? []), ...(listing ? [listing] : [])],
        notChecked: [...notChecked, ...presence.notChecked],
        dnsRecords: [...new Set([...(batches?.values() ?? [])].flat())],
        async carryOut({ resource }, attempt) {
          const batch = batches?.get(resource.uid);
          if (dns && batch) return dns.provider.remove(batch, attempt);
          const isIt = (it: { resource: { uid: string } }) => it.resource.uid === resource.uid;
          const [final, own] = [findings.find(isIt), found.find(isIt)];
          if (cloud && own && (final?.decision === 'delete' || final?.decision === 'edit')) {
            return cloud.carryOut(own, attempt);
          }
          throw new Error(`${describe(resource)} is not to be changed, going by this survey`);
        },
      };
    },
  };
}
