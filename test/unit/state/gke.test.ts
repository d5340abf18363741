import { pruned } from '../../support/state/prune.ts';
import { exportOf, kubeProvider, resource, via } from '../../support/state/pulumi.ts';
import { after, block, stateOf } from '../../support/state/terraform.ts';

const idOf = (name) => `projects/acme-dev/locations/europe-west1/clusters/${name}`;
const proving = (more) => ({
  proof: {
    id: 'td',
    endedAt: '2026-06-01T00:00:00Z',
    cluster: { name: 'pr-1' },
    deleted: [],
    kept: [],
    leftBehind: [],
    ...more,
  },
});
const goneAt = (address) =>
  proving({
    cluster: {
      name: 'pr-1',
      gone: 'confirmed',
      cloudId: idOf('pr-1'),
      server: `https://${address}`,
    },
  });
const withPool = (name, endpoint) => [
  block(`google_container_cluster.${name}`, { attributes: { id: idOf(name), endpoint } }),
  block(`google_container_node_pool.${name}`, {
    attributes: { id: `${idOf(name)}/nodePools/main` },
    ...after(`google_container_cluster.${name}`),
  }),
];

test("Terraform loses a deleted GKE cluster and its node pool, and keeps the neighbour's", () => {
  const input = stateOf([...withPool('pr-1', '203.0.113.1'), ...withPool('pr-12', '203.0.113.2')]);
  expect(pruned(input, goneAt('203.0.113.1'))).toMatchObject({
    removed: ['google_container_cluster.pr-1', 'google_container_node_pool.pr-1'],
    undecided: [],
  });
});

test('a private endpoint does not tell a cluster from a later one of its name', () => {
  expect(pruned(stateOf(withPool('pr-1', '172.16.0.2')), goneAt('172.16.0.2'))).toMatchObject({
    removed: [],
    undecided: ['google_container_cluster.pr-1'],
  });
});

test('Pulumi loses the cluster, and what a provider made through its DNS endpoint', () => {
  const dnsEndpointConfig = { endpoint: 'gke-1a2b-7.europe-west1.gke.goog' };
  const outputs = { endpoint: '203.0.113.1', controlPlaneEndpointsConfig: { dnsEndpointConfig } };
  const [ours, theirs] = [dnsEndpointConfig.endpoint, '203.0.113.2'].map((host, at) =>
    kubeProvider(`k8s-${at}`, JSON.stringify({ clusters: [{ cluster: { server: host } }] })),
  );
  const input = exportOf([
    resource('gcp:container/cluster:Cluster', 'gke', { id: idOf('pr-1'), outputs }),
    ours,
    theirs,
    resource('kubernetes:core/v1:ConfigMap', 'inside', via(ours)),
    resource('kubernetes:core/v1:ConfigMap', 'elsewhere', via(theirs)),
  ]);
  expect(pruned(input, goneAt('203.0.113.1')).removed).toEqual(['gke', 'inside', 'k8s-0']);
});

test('a disk and a record set match by path, and a disk that was made again is doubted', () => {
  const disk = (name) => `projects/acme-dev/zones/europe-west1-b/disks/${name}`;
  const record = 'projects/acme-dev/managedZones/main/rrsets/web.example.org./A';
  const input = stateOf([
    block('google_compute_disk.data', { attributes: { id: disk('data') } }),
    block('google_compute_disk.beside', { attributes: { id: disk('data2') } }),
    block('google_compute_disk.remade', {
      attributes: { id: disk('remade'), creation_timestamp: '2026-07-01T00:00:00.000-07:00' },
    }),
    block('google_dns_record_set.web', { attributes: { id: record } }),
  ]);
  const deleted = [disk('data'), disk('remade'), record].map((cloudId) => ({
    system: 'gcp',
    kind: cloudId === record ? 'DnsRecord' : 'Disk',
    name: 'n',
    uid: cloudId,
    cloudId,
    by: 'unwind',
  }));
  expect(pruned(input, proving({ deleted }))).toMatchObject({
    removed: ['google_compute_disk.data', 'google_dns_record_set.web'],
    undecided: ['google_compute_disk.remade'],
  });
});
