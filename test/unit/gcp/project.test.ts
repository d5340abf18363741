import { findTagged } from '../../../activities/providers/tagged.ts';
import { signal } from '../../support/cloud-driver.ts';
import { cloudsOf, gcpTest } from '../../support/gcp.ts';

const TAG = { key: 'acme.io/environment', value: 'pr-1' };
const labels = { 'acme-io-environment': 'pr-1' };
const search = async (gcp) =>
  findTagged(await cloudsOf(gcp).tagSearch({ account: 'g' }, signal), TAG, [], signal);

gcpTest(
  "what carries the environment's label is read by its id, as the inventory lags",
  async (gcp) => {
    const index = (name, type, own = labels) =>
      gcp.assets.push({ name, assetType: type, labels: own });
    for (const name of ['data', 'stale'])
      index(
        `//compute.googleapis.com/projects/acme-dev/zones/z/disks/${name}`,
        'compute.googleapis.com/Disk',
      );
    index('//storage.googleapis.com/uploads', 'storage.googleapis.com/Bucket');
    index('//storage.googleapis.com/other', 'storage.googleapis.com/Bucket', {
      'acme-io-environment': 'pr-12',
    });
    index(
      '//container.googleapis.com/projects/acme-dev/zones/us-east1-b/clusters/ci',
      'container.googleapis.com/Cluster',
    );
    gcp.insert('zones/z/disks/data', { labels });
    gcp.cluster('ci', {
      location: 'us-east1-b',
      fields: { resourceLabels: labels, status: 'STOPPING' },
    });

    const { resources } = await search(gcp);

    expect(
      resources.map(({ resource, state }) => `${resource.kind} ${resource.name} ${state}`),
    ).toEqual(['Disk data exists', 'Cluster ci deleting', 'Bucket uploads unconfirmed']);
  },
);

gcpTest('a search that is denied is not an empty one', async (gcp) => {
  gcp.inject({ path: 'searchAllResources', status: 403, code: 'SERVICE_DISABLED' });
  expect((await search(gcp)).denied).toEqual([expect.stringContaining('SERVICE_DISABLED')]);
});

gcpTest(
  'the doctor names what a role lacks, and takes an absent role for a choice',
  async (gcp) => {
    const [{ run }] = (await cloudsOf(gcp).account('g')).checks;
    gcp.tuning.denied = ['dns.'];
    expect(await run(signal)).toMatchObject({
      status: 'ok',
      detail: expect.not.stringContaining('dns'),
    });
    gcp.tuning.denied = ['compute.disks.delete'];
    expect(await run(signal)).toMatchObject({
      status: 'warning',
      detail: expect.stringContaining('Of teardown it lacks 1 permission: compute.disks.delete.'),
    });
  },
);
