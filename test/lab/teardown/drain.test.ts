import { startAws } from '../../../infra/lab/aws/index.ts';
import { configMap, defineKind, ingress, namespace } from '../../../infra/lab/manifests.ts';
import { initTofu, kubernetesProvider, REQUIRE_KUBERNETES } from '../../../infra/lab/tofu.ts';
import { useWorld } from '../../support/world.ts';

let aws, site;
const world = useWorld(async () => {
  aws = await startAws();
  site = await aws.site('preview');
  return { settings: site.settings, config: { accounts: { dev: aws.account } } };
});
afterAll(() => aws.stop());

const uninstall = (name, timeout) =>
  world.helm('uninstall', 'app', '-n', name, '--wait', '--timeout', timeout);

async function installChart(name) {
  await world.environment(name);
  const widget = await defineKind(world.admin, 'Widget', `${name}.example.com`);
  await world.helm('install', 'app', 'test/fixtures/widget-chart', '-n', name);
  const operator = await world.operator({
    path: `${name}/keeper`,
    kinds: [widget],
    finalizer: `${name}.example.com/cleanup`,
    installed: true,
  });
  return { operator, object: widget(`${name}/main`) };
}

test.concurrent('helm uninstall alone removes the operator first, hangs, and leaks', async () => {
  const { operator, object } = await installChart('helm-alone');

  await expect(uninstall('helm-alone', '5s')).rejects.toThrow(/deadline|timed out/);

  expect(operator.cleaned).toEqual([]);
  expect(await world.admin.get(object)).toBeDefined();
});

test.concurrent('after a drain, which leaves the rest alone, helm uninstall is clean', async () => {
  const { operator } = await installChart('helm-drain');

  expect((await world.run('helm-drain', { mode: 'drain' })).state).toBe('completed');

  expect(operator.cleaned).toEqual(['Widget/main']);
  for (const object of [
    namespace('helm-drain'),
    configMap('helm-drain/settings'),
    operator.deployment,
  ]) {
    expect(await world.admin.intact(object)).toBe(true);
  }
  await uninstall('helm-drain', '2m');
  expect(await world.admin.get(operator.deployment)).toBeUndefined();
  await world.expectBystander('helm-drain');
});

test.concurrent(
  'tofu destroy hangs and leaks a balancer alone, and is clean after a drain',
  async () => {
    const stack = (name, timeout) => `
resource "kubernetes_namespace_v1" "${name}" {
  metadata { name = "${name}" }
  timeouts { delete = "${timeout}" }
}`;
    const tofu = await initTofu({
      'main.tf': [
        REQUIRE_KUBERNETES,
        kubernetesProvider(world.cluster),
        stack('alone', '12s'),
        stack('drained', '2m'),
      ].join('\n'),
    });
    await tofu.run('apply', '-auto-approve');
    const clouds = {};
    for (const name of ['alone', 'drained']) {
      clouds[name] = await site.ingress(name, 'web');
      await world.admin.create(
        ingress(`${name}/web`, clouds[name].hosts[0], {
          finalizers: ['ingress.k8s.aws/resources'],
        }),
      );
    }

    const id = await world.begin('drained', { mode: 'drain' });
    await world.decide(id, (await world.asked(id))[0]);
    expect((await world.ended(id)).state).toBe('completed');
    expect(await world.admin.intact(namespace('drained'))).toBe(true);
    const { code, stderr } = await tofu.attempt('destroy', '-auto-approve');

    expect([code, stderr]).toEqual([1, expect.stringMatching(/timeout|deadline/)]);
    expect((await tofu.run('state', 'list')).trim()).toBe('kubernetes_namespace_v1.alone');
    expect([await clouds.alone.existing(), await clouds.drained.existing()]).toEqual([
      clouds.alone.all,
      [],
    ]);
    tofu.remove();
  },
);
