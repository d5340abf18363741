// Single resources, as their usual makers would make them. Each helper returns ARM ids.
import { randomUUID } from 'node:crypto';
import { DISK, GROUP } from './deletes.ts';
import { PUBLIC_IP } from './network.ts';
import { putRecordSet, ZONE } from './record-sets.ts';
import { groupId, newEtag, type Json, type Store } from './store.ts';

export type Tags = Record<string, string>;

export interface DiskOptions {
  /** With a claim, it has the CSI driver's tags. */
  claim?: { namespace: string; name: string };
  tags?: Tags;
  attached?: boolean;
}

const RECORD_BODIES = {
  A: (values: string[]) => ({ ARecords: values.map((ipv4Address) => ({ ipv4Address })) }),
  CNAME: ([cname]: string[]) => ({ CNAMERecord: { cname } }),
  TXT: (values: string[]) => ({ TXTRecords: values.map((value) => ({ value: [value] })) }),
};

export type BasicSeeds = ReturnType<typeof basicSeeds>;

export function basicSeeds(store: Store) {
  let addresses = 0;

  function group(name: string, more: Json = {}): string {
    const id = groupId(name);
    const properties = { provisioningState: 'Succeeded' };
    if (!store.get(id))
      store.put({ id, name, type: GROUP, location: 'westeurope', properties, ...more });
    return id;
  }

  /** Anything at all. Its group is made if need be. */
  function resource(inGroup: string, type: string, name: string, more: Json = {}): string {
    return store.put({
      id: `${group(inGroup)}/providers/${type}/${name}`,
      name,
      type,
      location: 'westeurope',
      createdTime: new Date().toISOString(),
      ...more,
      properties: { provisioningState: 'Succeeded', ...more.properties },
    }).id;
  }

  /** With no tags it is a user's own. Addresses are from the range that is kept for benchmarks. */
  function publicIp(inGroup: string, name: string, tags: Tags = {}) {
    addresses += 1;
    const address = `198.18.${addresses >> 8}.${addresses & 255}`;
    const properties = { ipAddress: address, resourceGuid: randomUUID() };
    return {
      id: resource(inGroup, PUBLIC_IP, name, { tags, properties, etag: newEtag() }),
      address,
    };
  }

  /** `name` is also its PersistentVolume's; the id is that volume's handle. */
  function disk(inGroup: string, name: string, { claim, tags, attached }: DiskOptions = {}) {
    const byDriver = claim && {
      'k8s-azure-created-by': 'kubernetes-azure-dd',
      'kubernetes.io-created-for-pv-name': name,
      'kubernetes.io-created-for-pvc-name': claim.name,
      'kubernetes.io-created-for-pvc-namespace': claim.namespace,
    };
    const machine = `${groupId(inGroup)}/providers/Microsoft.Compute/virtualMachineScaleSets/aks-system-1-vmss/virtualMachines/0`;
    return resource(inGroup, DISK, name, {
      tags: { ...byDriver, ...tags },
      ...(attached && { managedBy: machine }),
      properties: {
        creationData: { createOption: 'Empty' },
        uniqueId: randomUUID(),
        timeCreated: new Date().toISOString(),
        diskState: attached ? 'Attached' : 'Unattached',
      },
    });
  }

  function detach(diskId: string): void {
    const found = store.require(diskId);
    delete found.managedBy;
    found.properties.diskState = 'Unattached';
  }

  function lock(scope: string, level: 'CanNotDelete' | 'ReadOnly' = 'CanNotDelete'): string {
    const type = 'Microsoft.Authorization/locks';
    const id = `${scope}/providers/${type}/keep`;
    return store.put({ id, name: 'keep', type, properties: { level } }).id;
  }

  function zone(name: string, inGroup = 'dns') {
    const id = resource(inGroup, ZONE, name, { location: 'global' });
    putRecordSet(store, `${id}/NS/@`, { TTL: 172_800, NSRecords: [{ nsdname: 'ns1.example.' }] });
    /** `label` is relative to the zone, and `@` is its apex. */
    const record = (label: string, type: keyof typeof RECORD_BODIES, ...values: string[]) =>
      putRecordSet(store, `${id}/${type}/${label}`, { TTL: 300, ...RECORD_BODIES[type](values) })
        .id;
    return {
      id,
      record,
      alias: (label: string, target: string) =>
        putRecordSet(store, `${id}/A/${label}`, { TTL: 300, targetResource: { id: target } }).id,
      /** An A record and its ownership record. `owner` is such as `service/pr-1/web`. */
      externalDns(label: string, address: string, ownerId: string, owner: string) {
        const proof = `"heritage=external-dns,external-dns/owner=${ownerId},external-dns/resource=${owner}"`;
        return [record(label, 'A', address), record(`a-${label}`, 'TXT', proof)] as const;
      },
    };
  }

  return { group, resource, publicIp, disk, detach, lock, zone };
}
