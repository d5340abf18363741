import { startAws } from '../../../infra/lab/aws/index.ts';
import { startCluster } from '../../../infra/lab/kubernetes.ts';
import {
  boundVolume,
  claim,
  configMap,
  defineKind,
  ingress,
  manifest,
  namespace,
  podSpec,
} from '../../../infra/lab/manifests.ts';
import { startOperator } from '../../../infra/lab/operator.ts';
import { freePort } from '../../../infra/lab/process.ts';
import { expectCompleted, useWorld } from '../../support/world.ts';

const ALB = 'ingress.k8s.aws/resources';
const ZONE = 'eks.example.com';
let aws;
const sites = {};
const world = useWorld(async () => {
  aws = await startAws();
  for (const name of ['gone', 'silent', 'unmanaged', 'preview']) sites[name] = await aws.site(name);
  const config = async (cluster) => {
    const kubeconfig = cluster.writeKubeconfig(
      'nowhere',
      'none',
      `https://127.0.0.1:${await freePort()}`,
    );
    const unreachable = (name, cloud) => ({
      kubeconfig,
      context: 'lab',
      ...sites[name].settings,
      cloud: { ...sites[name].settings.cloud, ...cloud },
    });
    const dns = { account: 'dev', ownerId: '{cluster}', zones: [ZONE] };
    return {
      accounts: {
        dev: { ...aws.account, clusters: { allow: ['pr-*'], allowDelete: true, dns } },
        wrong: { ...aws.account, accountId: '999999999999' },
      },
      clusters: {
        gone: unreachable('gone', { managed: 'eks' }),
        silent: unreachable('silent', { managed: 'eks' }),
        unmanaged: unreachable('unmanaged'),
        mistaken: unreachable('gone', { managed: 'eks', account: 'wrong' }),
      },
    };
  };
  sites['pr-1'] = await aws.site('pr-1', { zone: ZONE });
  return { config, settings: sites.preview.settings };
});
afterAll(() => aws.stop());

const whole = (name) => ({ cluster: { account: 'dev', name }, deleteCluster: true, confirm: name });
const existing = async (things) =>
  (await Promise.all(things.map((thing) => thing.exists()))).filter(Boolean).length;

/** Its one node runs a pod that it may not evict, and it waits for as long as that is so. */
async function startKarpenter(cluster) {
  const { admin } = cluster;
  const finalizer = 'karpenter.sh/termination';
  const nodeClaim = await defineKind(admin, 'NodeClaim', 'karpenter.sh', { scope: 'Cluster' });
  const pod = manifest('v1', 'Pod', 'shop/batch', {
    metadata: { annotations: { 'karpenter.sh/do-not-disrupt': 'true' } },
    spec: podSpec({ nodeName: 'node', serviceAccountName: 'keeper' }),
  });
  await admin.create(
    manifest('v1', 'Node', 'node'),
    nodeClaim('node', { metadata: { finalizers: [finalizer] } }),
    pod,
  );
  return startOperator(cluster, {
    path: 'kube-system/karpenter',
    kinds: [nodeClaim],
    finalizer,
    clusterWide: true,
    async finalize() {
      if ((await admin.get(pod)).metadata.annotations) throw new Error('Cannot evict shop/batch');
    },
  });
}

test.concurrent(
  'a short-lived EKS cluster goes completely, after its controllers, and its neighbour stays',
  async () => {
    const site = sites['pr-1'];
    const cluster = await startCluster({ tokenWebhook: aws.tokenWebhook('pr-1') });
    let operator, karpenter;
    try {
      const eks = await site.eks({
        kubernetes: cluster,
        nodeGroups: ['main'],
        fargateProfiles: ['a', 'b'],
        deletionProtection: true,
        onDeleted: () => cluster.stopApiServer(),
      });
      const other = await aws.site('pr-12');
      const neighbours = [
        await other.eks({ nodeGroups: ['main'] }),
        await other.ingress('shop', 'web'),
      ];
      const cloud = await site.ingress('shop', 'web');
      const node = await site.karpenterInstance();
      const strays = [
        node,
        await site.cniInterface(node.id),
        await site.volume('shop', 'data', 'pv-shop-data'),
      ];
      const bucket = await defineKind(cluster.admin, 'Bucket', 'eks.example.com');
      await cluster.admin.create(namespace('shop'));
      const data = await cluster.admin.create(claim('shop/data'));
      operator = await startOperator(cluster, {
        path: 'shop/keeper',
        kinds: [bucket],
        finalizer: 'eks.example.com/empty',
      });
      karpenter = await startKarpenter(cluster);
      const web = await cluster.admin.create(
        boundVolume(data, 'Delete', strays[2].id),
        manifest('policy/v1', 'PodDisruptionBudget', 'kube-system/dns', {
          spec: { minAvailable: 1 },
        }),
        bucket('shop/assets', { metadata: { finalizers: ['eks.example.com/empty'] } }),
        ingress('shop/web', cloud.hosts[0], { finalizers: [ALB] }),
      );
      const plan = await world.plan('pr-1', whole('pr-1'));
      await aws.clients.eks.tagResource({ resourceArn: eks.arn, tags: { team: 'changed' } });
      aws.inject({ action: 'DeleteLoadBalancer', with: 'throttling', times: 2 });
      aws.inject({ action: 'DeleteVolume', with: 'server-error', times: 2 });

      const id = await world.begin('pr-1', { ...whole('pr-1'), planId: plan.id });
      const [protection] = await world.asked(id);
      expect(protection.kind).toBe('lift-protection');
      expect(cluster.writesBy('unwind')).toEqual([]);
      await world.decide(id, protection);
      const { approvals } = await world.until(
        id,
        (run) => run.state === 'awaiting-approval' && run.approvals.length > 1,
      );
      expect(approvals[1].targets).toMatchObject([{ uid: web.metadata.uid }]);
      expect(await eks.existing()).toEqual(eks.all);
      await world.decide(id, approvals[1]);
      const unplanned = await world.until(id, (run) => run.approvals.length > 2);
      expect(unplanned.approvals[2]).toMatchObject({
        kind: 'delete-unproven',
        targets: [{ kind: 'NetworkInterface' }],
      });
      await world.decide(id, unplanned.approvals[2]);

      expectCompleted(await world.ended(id));
      expect([operator.cleaned, karpenter.cleaned]).toEqual([
        ['Bucket/assets'],
        ['NodeClaim/node'],
      ]);
      expect([await eks.existing(), await cloud.existing(), await existing(strays)]).toEqual([
        [],
        [],
        0,
      ]);
      expect(cluster.writesBy('unwind').map(({ resource }) => resource)).toContain(
        'poddisruptionbudgets',
      );
      for (const neighbour of neighbours) expect(await neighbour.existing()).toEqual(neighbour.all);
      expect((await world.requester.receipt(id)).cluster).toMatchObject({
        gone: 'confirmed',
        cloudId: eks.arn,
      });
    } finally {
      await operator?.stop();
      await karpenter?.stop();
      await cluster.stop();
    }
  },
  300_000,
);

test.concurrent(
  'a cluster is not deleted without allowDelete, outside the allowed names, or unconfirmed',
  async () => {
    await expect(
      world.begin('x', { cluster: 'silent', deleteCluster: true, confirm: 'silent' }),
    ).rejects.toMatchObject({ status: 403 });
    await expect(world.begin('x', whole('prod'))).rejects.toMatchObject({ status: 403 });
    await expect(world.begin('x', { ...whole('pr-1'), confirm: 'pr-12' })).rejects.toThrow(
      'confirm',
    );
  },
);

test.concurrent(
  'when the provider confirms that the cluster is gone, what hung from it still goes',
  async () => {
    const [ours, theirs] = [
      await sites.gone.ingress('pr-1', 'web'),
      await sites.gone.ingress('pr-12', 'web'),
    ];
    expect((await world.run('pr-1', { cluster: 'mistaken' })).state).toBe('refused');
    expect(await ours.existing()).toEqual(ours.all);

    const run = await world.run('pr-1', { cluster: 'gone' });

    expect(run).toMatchObject({ state: 'completed', approvals: [] });
    expect([await ours.existing(), await theirs.existing()]).toEqual([[], theirs.all]);
  },
);

test.concurrent(
  'a cluster that exists and does not answer is waited for, and nothing is deleted',
  async () => {
    await sites.silent.eks();
    const ours = await sites.silent.ingress('pr-1', 'web');

    const id = await world.begin('pr-1', { cluster: 'silent', finalizerTimeout: '1s' });

    expect(
      await world.until(id, ({ message }) => message.includes('the cluster exists')),
    ).toMatchObject({ state: 'running', approvals: [] });
    await world.requester.cancel(id);
    await world.ended(id);
    expect(await ours.existing()).toEqual(ours.all);
  },
);

test.concurrent('when nobody can tell, a person is asked whether the cluster is gone', async () => {
  const [ours, theirs] = [
    await sites.unmanaged.ingress('pr-1', 'web'),
    await sites.unmanaged.ingress('pr-12', 'web'),
  ];

  const id = await world.begin('pr-1', { cluster: 'unmanaged', finalizerTimeout: '1s' });
  const [approval] = await world.asked(id);
  expect(approval.kind).toBe('assume-cluster-gone');
  expect(await ours.existing()).toEqual(ours.all);
  await world.decide(id, approval);

  expect((await world.ended(id)).state).toBe('completed');
  expect([await ours.existing(), await theirs.existing()]).toEqual([[], theirs.all]);
  expect((await world.requester.receipt(id)).cluster.gone).toBe('assumed');
});

test.concurrent(
  'orphans are listed with age and evidence, and go only after approval',
  async () => {
    const [orphan, live] = [
      await sites.preview.ingress('old', 'web'),
      await sites.preview.ingress('live', 'web'),
    ];
    await world.admin.create(
      namespace('live'),
      configMap('live/settings'),
      ingress('live/web', live.hosts[0]),
    );

    const { stdout } = await world.server.cli(['orphans', '--cluster', 'preview', '-o', 'json']);

    const { items, plans } = JSON.parse(stdout);
    expect(items.map(({ kind }) => kind).sort()).toEqual(
      orphan.things.map(({ kind }) => kind).sort(),
    );
    expect(items.find(({ kind }) => kind === 'LoadBalancer')).toMatchObject({
      createdAt: expect.any(String),
      evidence: expect.stringContaining('old/web'),
    });
    const id = await world.begin('orphans', { orphans: true, planId: plans[0].planId });
    const [approval, ...others] = await world.asked(id);
    expect([approval.kind, others, await orphan.existing()]).toEqual([
      'delete-unproven',
      [],
      orphan.all,
    ]);
    await world.decide(id, approval);
    expect((await world.ended(id)).state).toBe('completed');
    expect([await orphan.existing(), await live.existing()]).toEqual([[], live.all]);
  },
);
