import { isIP } from 'node:net';
import type { LabAws, LabSite } from '../aws/index.ts';
import { createZone, type LabZone } from '../aws/zone.ts';
import type { CloudFixture, DnsFixture, MakeOptions, ProviderFixture } from './fixture.ts';

const READS = /^(Describe|List|Get)/;

const tagsFor = ({ retained }: MakeOptions = {}): Record<string, string> =>
  retained ? { 'unwind/retain': 'true' } : {};

export function awsFixture(aws: LabAws): Required<ProviderFixture> {
  return {
    account: aws.account,
    env: aws.env,
    cloud: async (clusterName) => awsCloud(aws, await aws.site(clusterName)),
    dns: async (name) =>
      route53(await createZone(aws.clients, `${name}.route53.example.com`, name), name),
    denyRead(nth) {
      const earlier = aws.inject({ action: READS, with: () => {}, times: nth - 1 });
      const denied = aws.inject({ action: READS, with: { code: 'AccessDenied', status: 403 } });
      return { hits: denied.hits, remove: () => [earlier, denied].forEach((it) => it.remove()) };
    },
    failWrite: (fault) => aws.inject({ action: /^(Delete|Change)/, with: fault }),
    stop: () => aws.stop(),
  };
}

export function awsCloud({ clients }: LabAws, site: LabSite): CloudFixture {
  return {
    settings: site.settings.cloud,
    driver: 'ebs.csi.aws.com',

    // A classic balancer is the one kind whose name is its only id.
    async balancer({ namespace, name, uid }, options) {
      const wanted = { uid, type: 'classic' as const, hosts: [], tags: tagsFor(options) };
      const { things, balancer } = await site.providerService(namespace, name, wanted);
      return {
        things,
        address: balancer.dnsName,
        async replace() {
          await clients.elb.deleteLoadBalancer({ LoadBalancerName: balancer.name });
          const tags = {
            'kubernetes.io/cluster/another': 'owned',
            'kubernetes.io/service-name': `${namespace}/${name}`,
          };
          return [await site.network.classicBalancer(balancer.name, tags)];
        },
      };
    },

    async disk({ namespace, name }, volume, options) {
      const disk = await site.volume(namespace, name, volume, tagsFor(options));
      return {
        things: [disk],
        handle: disk.id,
        async replace() {
          await clients.ec2.deleteVolume({ VolumeId: disk.id });
          return [await site.volume(namespace, name, volume)];
        },
      };
    },
  };
}

export function route53(zone: LabZone, ownerId: string): DnsFixture {
  async function write(host: string, address: string, resource: string, owner: string) {
    const txtNames = [`${isIP(address) ? 'a' : 'cname'}-${host}`];
    const [alias, ...proof] = await zone.publish(host, address, resource, {
      txtNames,
      ownerId: owner,
    });
    return [
      ...(isIP(address) ? [await zone.record(host, 'A', address)] : alias ? [alias] : []),
      ...proof,
    ];
  }
  return {
    settings: { ownerId, zones: [zone.name] },
    zone: zone.name,
    publish: async (host, address, resource) => ({
      things: await write(host, address, resource, ownerId),
      replace: () => write(host, '198.51.100.99', resource, 'another'),
    }),
  };
}
