// What approvals, receipts and `doctor` say must be so in the cluster and the cloud.
import { Clusters } from '../../../activities/kubernetes/access.ts';
import { Reader } from '../../../activities/kubernetes/reader.ts';
import { send } from '../../../activities/runs/send.ts';
import { seeded, startAws } from '../../../infra/lab/aws/index.ts';
import { startAzure } from '../../../infra/lab/azure/index.ts';
import {
  boundVolume,
  claim,
  configMap,
  defineKind,
  ingress,
  manifest,
  namespace,
  podSpec,
  rbac,
  service,
} from '../../../infra/lab/manifests.ts';
import { eventually } from '../../../infra/lab/process.ts';
import { runCli } from '../../../infra/lab/unwind.ts';
import { startWebhook, webhookConfiguration } from '../../../infra/lab/webhook.ts';
import { DEAD, names, useWorld } from '../../support/world.ts';

const ALB = 'ingress.k8s.aws/resources';
let aws, site, azure, aks;
const world = useWorld(async () => {
  aws = await startAws();
  site = await aws.site('preview');
  azure = await startAzure();
  aks = azure.seed.aks('preview');
  const elsewhere = {
    account: 'az',
    clusterName: 'preview',
    resourceGroup: azure.seed.aks('staging').nodeGroup,
  };
  const { cloud, dns } = site.settings;
  const config = ({ kubeconfig, context }) => ({
    accounts: {
      az: azure.account,
      dev: aws.account,
      west: { ...aws.account, region: 'us-west-2' },
    },
    clusters: {
      'wrong-name': { kubeconfig, context, cloud: { ...cloud, clusterName: 'preview-eks' } },
      'wrong-region': { kubeconfig, context, cloud: { ...cloud, account: 'west' } },
      'wrong-group': { kubeconfig, context, cloud: elsewhere },
      'wrong-owner': { kubeconfig, context, dns: { ...dns, ownerId: 'preview-eks' } },
    },
  });
  return { settings: site.settings, config, env: azure.env };
});
afterAll(() => Promise.all([aws.stop(), azure.stop()]));

async function exposed(name, finalizers = [ALB]) {
  await world.environment(name);
  const cloud = await site.ingress(name, 'web');
  const object = await world.admin.create(ingress(`${name}/web`, cloud.hosts[0], { finalizers }));
  const status = { loadBalancer: { ingress: [{ hostname: cloud.dnsName }] } };
  await world.admin.patch(object, { status }, 'status');
  return cloud;
}

test.concurrent.each([
  ['wrong-name', /LoadBalancer k8s-\S+ .*"preview", but cloud.clusterName is "preview-eks"/],
  ['wrong-region', /load balancer k8s-\S+ .*in the region us-east-1, but .*us-west-2/],
  ['wrong-owner', /DnsRecord web\.wrong-owner.*"preview", but dns.ownerId is "preview-eks"/],
])('%s: the plan, approval and receipt name the mismatch, and nothing goes', async (name, text) => {
  const cloud = await exposed(name);
  const named = expect.stringMatching(text);
  expect((await world.plan(name, { cluster: name })).notChecked).toContainEqual(named);

  const id = await world.begin(name, { cluster: name });
  const [approval] = await world.asked(id);
  expect(approval.reason).toMatch(text);
  expect(approval.reason).not.toContain('cloud is clean');
  expect(approval.leaks).toContainEqual(named);
  await world.decide(id, approval);

  await world.expectGone(await world.ended(id));
  const { leaks, notChecked } = await world.requester.receipt(id);
  expect(leaks).toContainEqual(named);
  expect(notChecked.filter((note) => text.test(note))).toHaveLength(1);
  expect(await cloud.existing()).toEqual(cloud.all);
});

test.concurrent('on Azure, the wrong resource group is not called clean', async () => {
  await world.environment('wrong-group');
  const finalizers = ['service.kubernetes.io/load-balancer-cleanup'];
  const web = await world.admin.create(
    service('wrong-group/web', { finalizers }, { type: 'LoadBalancer' }),
  );
  const ip = aks.service({ namespace: 'wrong-group', name: 'web', uid: web.metadata.uid });
  await world.admin.patch(
    web,
    { status: { loadBalancer: { ingress: [{ ip: ip.address }] } } },
    'status',
  );

  const id = await world.begin('wrong-group', { cluster: 'wrong-group', finalizerTimeout: '1s' });
  const [approval] = await world.asked(id);

  expect(approval.reason).toContain(
    `${ip.address} of Service wrong-group/web is not in the resource group`,
  );
  expect(approval.reason).not.toContain('cloud is clean');
  await world.decide(id, approval);
  await world.expectGone(await world.ended(id));
  expect(azure.exists(ip.id)).toBe(true);
});

test.concurrent("another cluster's Ingress of the same name raises no alarm", async () => {
  await exposed('twin');
  const theirs = await (await aws.site('staging')).ingress('twin', 'web');

  const id = await world.begin('twin');
  const [approval] = await world.asked(id);
  expect(approval.reason).toContain('cloud is clean');
  await world.decide(id, approval);

  await world.expectGone(await world.ended(id));
  expect(await world.requester.receipt(id)).toMatchObject({ leaks: [], notChecked: [] });
  expect(await theirs.existing()).toEqual(theirs.all);
});

test.concurrent('doctor warns of a wrong cluster name, region or owner id', async () => {
  await exposed('a-live-one');
  const { stdout } = await runCli(['doctor', '-o', 'json'], {
    cwd: world.server.folder,
    env: azure.env,
  });
  const checks = JSON.parse(stdout).checks.filter(({ check }) => check === 'ownership tags');
  const warning = (text) => ({ status: 'warning', detail: expect.stringMatching(text) });
  expect(Object.fromEntries(checks.map((check) => [check.subject, check]))).toMatchObject({
    'cluster preview': { status: 'ok' },
    'cluster wrong-name': warning(/a-live-one\/web.*cloud.clusterName/),
    'cluster wrong-region': warning(/a-live-one\/web.*us-west-2/),
    'cluster wrong-owner': warning(/a-live-one\/web.*dns.ownerId/),
  });
});

test.concurrent(
  'a name stays if a Traefik route, a pod or an unknown kind also publishes it',
  async () => {
    await world.environment('rivals');
    const [route, page] = await Promise.all([
      defineKind(world.admin, 'IngressRoute', 'traefik.io'),
      defineKind(world.admin, 'Page', 'example.com'),
    ]);
    const host = (name) => `${name}.rivals.${site.zone.name}`;
    const spec = { routes: [{ match: `Host(\`${host('route')}\`)` }] };
    const annotations = { 'external-dns.alpha.kubernetes.io/hostname': host('pod') };
    await world.admin.create(
      route('rivals/web', { spec }),
      route('rivals2/web', { spec }),
      page('rivals2/web', { spec: { domain: host('page') } }),
      manifest('v1', 'Pod', 'rivals2/web', { metadata: { annotations }, spec: podSpec() }),
    );
    const publish = (name, kind) => site.zone.publish(host(name), 'lb.test', `${kind}/rivals/web`);
    const shared = seeded(
      [
        ...(await publish('route', 'ingressroute')),
        ...(await publish('pod', 'service')),
        ...(await publish('page', 'page')),
      ],
      {},
    );
    const own = seeded(await publish('own', 'page'), {});

    const run = await world.run('rivals');

    await world.expectGone(run);
    expect([await shared.existing(), await own.existing()]).toEqual([shared.all, []]);
    const { kept, deleted } = await world.requester.receipt(run.id);
    expect(
      kept
        .filter(({ kind }) => kind === 'DnsRecord')
        .map(({ reason }) => reason)
        .sort(),
    ).toEqual(
      ['IngressRoute', 'Page', 'Pod'].map(
        (kind) => `${kind} rivals2/web stays, and asks for this name.`,
      ),
    );
    expect(deleted.filter(({ system }) => system === 'aws')).toMatchObject([
      { kind: 'DnsRecord', by: 'unwind' },
      { kind: 'DnsOwnershipRecord', by: 'unwind' },
    ]);
  },
);

test.concurrent(
  "another cluster's weighted record stays, though its owner id and Ingress match",
  async () => {
    const { dnsName } = await exposed('blue', []);
    const host = `both.${site.zone.name}`;
    const annotations = { 'external-dns.alpha.kubernetes.io/set-identifier': 'blue' };
    await world.admin.create(ingress('blue/both', host, { annotations }));
    const publish = async (setIdentifier, target) =>
      seeded(await site.zone.publish(host, target, 'ingress/blue/both', { setIdentifier }), {});
    const [blue, green] = [await publish('blue', dnsName), await publish('green', 'green.test')];

    await world.expectGone(await world.run('blue'));

    expect([await blue.existing(), await green.existing()]).toEqual([[], green.all]);
  },
);

const RETAIN = { metadata: { labels: { 'unwind/retain': 'true' } } };

async function crowded(name) {
  await world.environment(name);
  const paths = Array.from({ length: 300 }, (_, n) => `${name}/item-${n}`);
  await Promise.all(paths.map((path) => world.admin.create(configMap(path))));
}

test.concurrent(
  '300 objects are deleted in bulk after their namespace, and credited to Unwind',
  async () => {
    await crowded('bulk');

    const run = await world.run('bulk');

    await world.expectGone(run);
    const [first, ...rest] = world.writes('bulk');
    expect(first).toBe('delete namespaces/bulk');
    const { deleted } = await world.requester.receipt(run.id);
    const credited = deleted.filter(({ kind, by }) => kind === 'ConfigMap' && by === 'unwind');
    expect(deleted.filter(({ name }) => name.startsWith('item-'))).toHaveLength(300);
    expect(credited.length).toBeGreaterThan(0);
    expect(rest).toEqual(
      expect.arrayContaining(credited.map(({ name }) => `delete configmaps/${name}`)),
    );
  },
);

test.concurrent(
  'a namespace is not deleted if an object in it was retained after the listing',
  async () => {
    await world.environment('in-time');
    const { signal } = new AbortController();
    const { kubeconfig, context } = world.cluster;
    const api = await new Clusters().connect({ kubeconfig, context }, signal);
    const reader = await Reader.open(api);
    const { inventory } = reader;
    const kinds = inventory.kinds.filter(({ type }) => ['Namespace', 'ConfigMap'].includes(type));
    await reader.read(kinds, true, () => ({}));
    const object = inventory.find('Namespace', undefined, 'in-time');
    const contents = [inventory.find('ConfigMap', 'in-time', 'settings')];

    await world.admin.patch(configMap('in-time/settings'), RETAIN);

    expect(await send({ type: 'delete', api, object, inventory, contents }, signal)).toBe('stale');
    expect(await world.admin.intact(namespace('in-time'))).toBe(true);
  },
);

/** Acts while a real write to the namespace is being admitted. Returns what removes the webhook. */
async function duringAdmission(name, act) {
  const webhook = await startWebhook(async ({ dryRun }) => {
    if (!dryRun) await act();
  });
  const { clientConfig } = webhook;
  const configuration = await world.admin.create(
    webhookConfiguration(name, { clientConfig, resources: ['namespaces'], namespaces: [name] }),
  );
  return () => world.admin.delete(configuration).finally(() => webhook.stop());
}

test.concurrent(
  'an object retained too late is left out of the bulk delete, and is not called kept',
  async () => {
    await crowded('too-late');
    const removeWebhook = await duringAdmission('too-late', () =>
      world.admin.patch(configMap('too-late/item-99'), RETAIN),
    );

    const run = await world.run('too-late').finally(removeWebhook);

    const deletes = world.cluster
      .writesBy('unwind')
      .filter(({ namespace: home, name }) => home === 'too-late' && name === 'item-99');
    expect(deletes.filter(({ code, dryRun }) => code === 200 && !dryRun)).toEqual([]);
    const { kept, notKept, message } = await world.requester.receipt(run.id);
    expect(kept).toEqual([]);
    expect(names(notKept)).toContain('ConfigMap/item-99');
    expect(message).toContain('too-late/item-99');
    await world.expectBystander('too-late');
  },
);

test.concurrent.each(['approve', 'cancel'])(
  'what was to be kept and went meanwhile is not called kept after %s',
  async (action) => {
    const name = `vanish-${action}`;
    await exposed(name);
    const annotations = {
      'meta.helm.sh/release-namespace': name,
      'meta.helm.sh/release-name': 'a',
    };
    const role = (suffix) =>
      rbac('ClusterRole', `${name}-${suffix}`, { metadata: { annotations } });
    const retained = configMap(`${name}/retained`, RETAIN.metadata);
    const disks = [];
    for (const suffix of ['stays', 'goes']) {
      const data = await world.admin.create(claim(`${name}/${suffix}`));
      const disk = await site.volume(name, suffix, `pv-${name}-${suffix}`);
      await world.admin.create(boundVolume(data, 'Retain', disk.id), role(suffix));
      disks.push(disk);
    }
    await world.admin.create(retained, configMap(`${name}/still-retained`, RETAIN.metadata));
    const id = await world.begin(name);
    const [approval] = await world.asked(id);

    await world.admin.delete(retained);
    await world.admin.delete(role('goes'));
    await aws.clients.ec2.deleteVolume({ VolumeId: disks[1].id });
    await (action === 'cancel' ? world.requester.cancel(id) : world.decide(id, approval));
    await world.ended(id);

    const { kept, notKept } = await world.requester.receipt(id);
    const gone = [`ClusterRole/${name}-goes`, 'ConfigMap/retained', `Volume/${disks[1].id}`];
    expect(names(notKept)).toEqual(gone);
    expect(names(kept).filter((each) => gone.includes(each))).toEqual([]);
    expect(names(kept)).toEqual(
      expect.arrayContaining([
        `ClusterRole/${name}-stays`,
        'ConfigMap/still-retained',
        `Volume/${disks[0].id}`,
      ]),
    );
  },
);

test.concurrent(
  'what a forced namespace leaves behind is found, even of a kind never seen',
  async () => {
    await world.environment('forced');
    const latecomer = await defineKind(world.admin, 'Latecomer', 'receipts.example.com');
    const late = latecomer('forced/late', { metadata: { finalizers: [DEAD] } });
    // It arrives after Unwind's last listing, while the namespace's deletion is being admitted.
    const removeWebhook = await duringAdmission('forced', async () => {
      if (!(await world.admin.get(late))) await world.admin.create(late);
    });
    const id = await world.begin('forced');
    const stuck = await eventually('the namespace controller to have tried', async () => {
      const found = await world.admin.get(namespace('forced'));
      return found?.status.conditions && found;
    });
    await removeWebhook();
    await world.admin.request('PUT', '/api/v1/namespaces/forced/finalize', { ...stuck, spec: {} });

    const run = await world.until(
      id,
      ({ state, message }) => state !== 'running' || /late/.test(message),
    );
    expect([run.state, run.message]).toEqual([
      expect.not.stringMatching('completed'),
      expect.stringContaining('forced/late'),
    ]);
    await world.expectBystander('forced');
  },
);
