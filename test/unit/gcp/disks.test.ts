import { linkTo } from '../../../infra/lab/gcp/store.ts';
import { gcpTest, kept, named, teardown } from '../../support/gcp.ts';

const DATA = named('pr-1/data');
const volume = (name, handle, more = {}) => ({
  name,
  uid: name,
  decision: 'goes',
  reclaimPolicy: 'Delete',
  driver: 'pd.csi.storage.gke.io',
  handle,
  claim: { namespace: 'pr-1', name: 'data' },
  ...more,
});
const standing = (...disks) => Promise.all(disks.map((it) => it.exists()));

gcpTest(
  'zonal, regional and in-tree disks go with their volumes, and a retained one stays',
  async (gcp) => {
    const gke = gcp.cluster('preview');
    const [zonal, inTree, retained] = ['a', 'c', 'd'].map((name) => gke.disk(DATA, name));
    const regional = gke.disk(DATA, 'b', {}, 'regions/europe-west1');
    const volumes = [
      volume('a', zonal.id),
      volume('b', regional.id),
      volume('c', 'c', { driver: 'kubernetes.io/gce-pd' }),
      volume('d', retained.id, { decision: 'stays', reclaimPolicy: 'Retain' }),
    ];

    const left = await (await teardown(gcp, gke, { volumes })).finish();

    expect(await standing(zonal, regional, inTree, retained)).toEqual([false, false, false, true]);
    expect(kept(left)).toEqual([expect.stringContaining('reclaim policy Retain')]);
  },
);

gcpTest('a volume that gives no zone does not take a namesake in another zone', async (gcp) => {
  const gke = gcp.cluster('preview');
  const ours = gke.disk(DATA, 'data');
  const namesake = gcp.insert('zones/us-east1-b/disks/data');
  const volumes = [volume('data', 'projects/UNSPECIFIED/zones/UNSPECIFIED/disks/data')];

  await (await teardown(gcp, gke, { volumes })).finish();

  expect([await ours.exists(), gcp.exists(namesake.selfLink)]).toEqual([false, true]);
});

gcpTest(
  "a volume that refers to another namespace's disk stops everything until a person agrees",
  async (gcp) => {
    const gke = gcp.cluster('preview');
    const disk = gke.disk(named('billing/data'), 'pvc-1');

    const [left] = await (
      await teardown(gcp, gke, { volumes: [volume('forged', disk.id)] })
    ).finish();

    expect(left.needs).toMatchObject({ kind: 'delete-unproven', gate: true });
    expect(await disk.exists()).toBe(true);
  },
);

gcpTest("a disk with no volume is asked about, and another cluster's is not", async (gcp) => {
  const gke = gcp.cluster('preview');
  const [leaked, theirs] = [gke.disk(DATA, 'pvc-1'), gcp.cluster('other').disk(DATA, 'pvc-2')];
  const older = gke.disk(DATA, 'pvc-3', { creationTimestamp: '2020-01-01T00:00:00Z' });
  const run = await teardown(gcp, gke);

  const asked = await run.finish();
  expect(await leaked.exists()).toBe(true);
  run.approve(asked);
  await run.finish();

  expect(await standing(leaked, theirs, older)).toEqual([false, true, true]);
});

gcpTest(
  'a disk waits for its node, and stays if a machine outside the cluster has it',
  async (gcp) => {
    const gke = gcp.cluster('preview');
    const attachedTo = (machine) => ({
      users: [linkTo(`projects/acme-dev/zones/z/instances/${machine}`)],
    });
    const [onNode, onOther] = [
      gke.disk(DATA, 'a', attachedTo('gke-preview-1')),
      gke.disk(DATA, 'b', attachedTo('backup')),
    ];
    const run = await teardown(gcp, gke, {
      volumes: [volume('a', onNode.id), volume('b', onOther.id)],
    });

    await run.round();
    expect([run.waits, gcp.writes()]).toEqual([['It is attached to gke-preview-1.'], []]);
    gcp.get(onNode.id).users = [];
    const left = await run.finish();

    expect(await standing(onNode, onOther)).toEqual([false, true]);
    expect(kept(left)).toEqual(['Disk: It is attached to backup, outside the cluster.']);
  },
);
