import { startAzure, type LabAzure } from '../azure/index.ts';
import type { CloudFixture, DnsFixture, MakeOptions, ProviderFixture, Thing } from './fixture.ts';
import { httpFaults } from './http-faults.ts';

const tagsFor = ({ retained }: MakeOptions = {}): Record<string, string> =>
  retained ? { 'unwind-retain': 'true' } : {};

export async function azureFixture(): Promise<ProviderFixture> {
  const azure = await startAzure();
  return {
    account: azure.account,
    env: azure.env,
    cloud: async (clusterName) => cloud(azure, clusterName),
    dns: async (clusterName) => dns(azure, clusterName),
    ...httpFaults(azure.inject, {
      denied: 'AuthorizationFailed',
      writes: [{ method: 'DELETE' }, { method: 'PUT' }],
    }),
    stop: () => azure.stop(),
  };
}

function thing(azure: LabAzure, kind: string, id: string): Thing {
  return { kind, id, name: id.split('/').at(-1) ?? '', exists: async () => azure.exists(id) };
}

function cloud(azure: LabAzure, clusterName: string): CloudFixture {
  const aks = azure.seed.aks(clusterName);
  const part = (kind: string, list: string, name: string, among: () => string[]): Thing => ({
    kind,
    name,
    id: `${aks.balancer}/${list}/${name}`,
    exists: async () => among().includes(name),
  });
  return {
    settings: { clusterName: 'kubernetes', resourceGroup: aks.nodeGroup },
    driver: 'disk.csi.azure.com',

    async balancer(service, options) {
      const { id, address, prefix } = aks.service({ ...service, ipTags: tagsFor(options) });
      const ip = thing(azure, 'PublicIP', id);
      const name = `${prefix}-TCP-80`;
      const rule = part('LoadBalancerRule', 'loadBalancingRules', name, () => aks.parts().rules);
      return {
        address,
        things: [
          ip,
          part(
            'LoadBalancerFrontend',
            'frontendIPConfigurations',
            prefix,
            () => aks.parts().frontends,
          ),
          part('LoadBalancerProbe', 'probes', name, () => aks.parts().probes),
          rule,
          { ...rule, kind: 'LoadBalancerRules', id: `kubernetes/${prefix}` },
        ],
        async replace() {
          azure.seed.publicIp(aks.nodeGroup, ip.name, {
            'k8s-azure-service': `${service.namespace}/${service.name}`,
            'k8s-azure-cluster-name': 'another',
          });
          return [ip];
        },
      };
    },

    async disk(claim, volume, options) {
      const make = (tags = {}) => azure.seed.disk(aks.nodeGroup, volume, { claim, tags });
      const handle = make(tagsFor(options));
      return {
        things: [thing(azure, 'Disk', handle)],
        handle,
        replace: async () => [thing(azure, 'Disk', make())],
      };
    },
  };
}

function dns(azure: LabAzure, ownerId: string): DnsFixture {
  const name = `${ownerId}.azure.example.com`;
  const zone = azure.seed.zone(name);
  function write(host: string, address: string, resource: string, owner: string) {
    const [record, proof] = zone.externalDns(
      host.replace(`.${name}`, ''),
      address,
      owner,
      resource,
    );
    return [thing(azure, 'DnsRecord', record), thing(azure, 'DnsOwnershipRecord', proof)];
  }
  return {
    settings: { ownerId, zones: [name] },
    zone: name,
    publish: async (host, address, resource) => ({
      things: write(host, address, resource, ownerId),
      replace: async () => write(host, '198.51.100.99', resource, 'another'),
    }),
  };
}
