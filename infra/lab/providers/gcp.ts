import { runningOn, startGcp, type LabGcp } from '../gcp/index.ts';
import type { LabCluster } from '../kubernetes.ts';
import type { CloudFixture, DnsFixture, MakeOptions, ProviderFixture, Thing } from './fixture.ts';
import { httpFaults } from './http-faults.ts';

const labelsFor = ({ retained }: MakeOptions = {}) => (retained ? { 'unwind-retain': 'true' } : {});

export async function gcpFixture(): Promise<ProviderFixture> {
  const gcp = await startGcp();
  gcp.tuning.pageSize = 25;
  const writes = [{ method: 'DELETE' }, { method: 'POST', path: '/changes' }];
  return {
    account: gcp.account,
    env: {},
    cloud: (clusterName, controlPlane) => cloud(gcp, clusterName, controlPlane),
    dns: async (clusterName) => dns(gcp, clusterName),
    ...httpFaults(gcp.inject, { denied: 'forbidden', writes }),
    stop: () => gcp.stop(),
  };
}

async function cloud(gcp: LabGcp, name: string, controlPlane?: LabCluster): Promise<CloudFixture> {
  const gke = gcp.cluster(name, controlPlane && (await runningOn(controlPlane)));
  const made = (things: Thing[]) => ({
    things,
    async replace() {
      for (const { id } of things) gcp.insert(id);
      return things;
    },
  });
  return {
    settings: gke.cloud,
    identity: gke.identity,
    driver: 'pd.csi.storage.gke.io',

    async balancer(service, options) {
      const { things, address } = gke.service(service, labelsFor(options));
      return { ...made(things), address };
    },

    async disk(claim, volume, options) {
      const disk = gke.disk(claim, volume, { labels: labelsFor(options) });
      return { ...made([disk]), handle: disk.id };
    },
  };
}

function dns(gcp: LabGcp, ownerId: string): DnsFixture {
  const name = `${ownerId}.gcp.example.com`;
  const zone = gcp.zone(name, ownerId);
  return {
    settings: { ownerId, zones: [name] },
    zone: name,
    publish: async (host, address, resource) => ({
      things: zone.publish(host, address, resource),
      replace: async () => zone.publish(host, '198.51.100.99', resource, 'another'),
    }),
  };
}
