// What Temporal's UI shows of a teardown.
import { startAws } from '../../../infra/lab/aws/index.ts';
import { configMap, ingress } from '../../../infra/lab/manifests.ts';
import { stepsOf } from '../../support/histories.ts';
import { useWorld } from '../../support/world.ts';

const ALB = 'ingress.k8s.aws/resources';
let aws, site;
const world = useWorld(async () => {
  aws = await startAws();
  site = await aws.site('preview');
  return { settings: site.settings, config: { accounts: { dev: aws.account } } };
});
afterAll(() => aws.stop());

const rowsOf = async (name) =>
  (await stepsOf(world.server, name)).map((step) => `${step.name}: ${step.summary}`);

test.concurrent('a forced teardown names its steps in order, and says what each does', async () => {
  await world.environment('pr-1');
  const [ours, theirs] = [await site.ingress('pr-1', 'web'), await site.ingress('pr-12', 'web')];
  const web = await world.admin.create(ingress('pr-1/web', ours.hosts[0], { finalizers: [ALB] }));
  const status = { loadBalancer: { ingress: [{ hostname: ours.dnsName }] } };
  await world.admin.patch(web, { status }, 'status');

  const id = await world.begin('pr-1');
  const [approval] = await world.asked(id);
  expect((await rowsOf('pr-1')).join()).not.toContain('forceFinalizers');
  await world.decide(id, approval);
  await world.expectGone(await world.ended(id));

  expect(await theirs.existing()).toEqual(theirs.all);
  const rows = await rowsOf('pr-1');
  // How often it checks while it waits depends on the machine.
  expect([...new Set(rows)]).toEqual([
    'planTeardown: Take inventory and plan',
    'deleteFinalizedObjects: Delete Ingress pr-1/web',
    expect.stringMatching(/^deleteCloudResources: Delete .*DNS record/),
    expect.stringMatching(/^deleteCloudResources: Delete load balancer k8s-/),
    expect.stringMatching(/^deleteCloudResources: Delete .*target group/),
    'deleteFinalizedObjects: Check on Ingress pr-1/web (needs approval)',
    `forceFinalizers: Remove the finalizer ${ALB} from Ingress pr-1/web`,
    'deleteNamespaces: Delete Namespace pr-1',
    expect.stringMatching(/^verifyGone: /),
  ]);
});

test.concurrent('an ordinary teardown lists three times, however many objects it has', async () => {
  await world.environment('plain');
  await world.admin.create(...Array.from({ length: 40 }, (_, n) => configMap(`plain/item-${n}`)));

  await world.expectGone(await world.run('plain'));

  const names = (await stepsOf(world.server, 'plain')).map(({ name }) => name);
  // On a slow machine the namespace can outlast the first watch.
  expect(names.slice(0, 3)).toEqual(['planTeardown', 'deleteNamespaces', 'verifyGone']);
  expect(names.slice(3).filter((name) => name !== 'verifyGone')).toEqual([]);
});
