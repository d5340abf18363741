import { expiryOf } from '../../../model/sweep/expiry.ts';
import { signal } from '../../support/cloud-driver.ts';
import {
  cloudOf,
  cloudsOf,
  expectRemoved,
  expectWhole,
  gcpTest,
  kept,
  named,
  teardown,
} from '../../support/gcp.ts';

const WHOLE = { namespaces: 'all', wholeCluster: true };
const statusOf = async (gcp, gke, more?) => (await cloudOf(gcp, gke, more)).managed.status(signal);

gcpTest(
  'a cluster goes, and then what its controllers shared, and its neighbour stays',
  async (gcp) => {
    const [gke, other] = [gcp.cluster('pr-1'), gcp.cluster('pr-12')];
    const run = await teardown(gcp, gke, WHOLE);
    const ours = gke.ingress(run.object('Ingress', 'shop/web'));
    const theirs = other.ingress(named('shop/web'));

    await run.finish();

    await expectRemoved(ours, gke.shared);
    await expectWhole(theirs, other.shared);
    expect([gcp.exists(gke.path), gcp.exists(other.path)]).toEqual([false, true]);
    const order = gcp.writes().map(({ path }) => path.slice(path.indexOf('projects/')));
    expect(order.slice(order.indexOf(gke.path) + 1).toSorted()).toEqual(
      gke.shared.things.map(({ id }) => id).toSorted(),
    );
  },
);

gcpTest('a cluster that is made again after planning stays', async (gcp) => {
  const run = await teardown(gcp, gcp.cluster('pr-1'), WHOLE);
  const seen = await run.observe();
  gcp.cluster('pr-1');

  const planned = seen.findings.find(({ resource }) => resource.kind === 'Cluster');
  await expect(seen.apply(planned, signal)).rejects.toThrow('Another cluster has been made');
  expect(await run.finish()).toMatchObject([{ decision: 'refuse' }]);
  expect(gcp.writes()).toEqual([]);
});

for (const [why, fields, settings] of [
  ['does not set allowDelete', {}, { allowDelete: false }],
  ['It is labelled unwind-retain', { resourceLabels: { 'unwind-retain': 'true' } }],
  [
    'node pool db is labelled',
    { nodePools: [{ name: 'db', config: { resourceLabels: { 'unwind-protect': '' } } }] },
  ],
] as const) {
  gcpTest(`a cluster is refused: ${why}`, async (gcp) => {
    const run = await teardown(gcp, gcp.cluster('pr-1', { fields }), WHOLE, settings);
    const found = (await run.observe()).findings.at(-1);
    expect(found).toMatchObject({ decision: 'refuse', reason: expect.stringContaining(why) });
  });
}

gcpTest(
  "a deletion that fails inside its operation fails in Google's words, and is not repeated",
  async (gcp) => {
    const gke = gcp.cluster('pr-1');
    gcp.operations.fail(gke.path, 'INTERNAL', 'The instance group is in use.');
    const run = await teardown(gcp, gke, WHOLE);

    expect(kept(await run.finish())).toEqual([]);

    expect(run.failures()).toEqual([expect.stringContaining('The instance group is in use.')]);
    expect(gcp.writes()).toHaveLength(1);
  },
);

gcpTest('a cluster is gone only if no other place has or may have it', async (gcp) => {
  const gke = gcp.cluster('pr-1');
  const inZone = { location: 'europe-west1-b' };
  expect(await statusOf(gcp, gke, inZone)).toMatchObject({
    doubt: expect.stringContaining('But europe-west1 has'),
  });
  gcp.remove(gke.path);
  expect(await statusOf(gcp, gke)).toMatchObject({ state: 'gone', doubt: undefined });
  gcp.tuning.unreachable = ['zones/us-east1-b'];
  await expect(statusOf(gcp, gke)).rejects.toThrow('could not reach us-east1-b');
});

gcpTest('the kubeconfig takes the DNS endpoint only where that is open', async (gcp) => {
  const clusterFor = async (allowExternalTraffic) => {
    const fields = {
      endpoint: '192.0.2.1',
      masterAuth: { clusterCaCertificate: 'Q0E=' },
      controlPlaneEndpointsConfig: {
        dnsEndpointConfig: { endpoint: 'gke.example', allowExternalTraffic },
      },
    };
    const { managed } = await cloudOf(gcp, gcp.cluster('pr-1', { fields }));
    return JSON.parse(await managed.kubeconfig(signal)).clusters[0].cluster;
  };
  expect(await clusterFor(true)).toEqual({ server: 'https://gke.example' });
  expect(await clusterFor(false)).toEqual({
    server: 'https://192.0.2.1',
    'certificate-authority-data': 'Q0E=',
  });
});

gcpTest('an expiry survives being written as a label, beside the other labels', async (gcp) => {
  const gke = gcp.cluster('pr-1', { fields: { resourceLabels: { team: 'shop' } } });
  const account = await cloudsOf(gcp).account('g');
  const [summary] = await account.managedClusters(signal);

  await account.tagCluster(summary, { 'unwind/expires': '2030-01-31T18:00:05Z' }, signal);

  expect(gke.stored.resourceLabels).toEqual({
    team: 'shop',
    'unwind-expires': '2030-01-31t18-00-05z',
  });
  const { tags: labels } = await statusOf(gcp, gke);
  expect(expiryOf({ kind: 'cluster', name: 'pr-1', labels, annotations: {} }, [])).toMatchObject({
    at: Date.parse('2030-01-31T18:00:05Z'),
  });
});

gcpTest('leftovers name the clusters that they are from', async (gcp) => {
  gcp.remove(gcp.cluster('pr-1').path);
  gcp.insert('zones/z/disks/data', { labels: { 'goog-k8s-cluster-name': 'pr-2' } });
  expect(await (await cloudsOf(gcp).account('g')).taggedClusterNames(signal)).toEqual([
    'pr-1',
    'pr-2',
  ]);
});
