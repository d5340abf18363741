import { startAws } from '../../../infra/lab/aws/index.ts';
import { startCluster } from '../../../infra/lab/kubernetes.ts';
import { configMap, ingress, namespace } from '../../../infra/lab/manifests.ts';
import { eventually } from '../../../infra/lab/process.ts';
import { LAB_AUTH, LAB_TOKENS } from '../../../infra/lab/unwind.ts';
import {
  button,
  describeInBrowser,
  expectFitsPhone,
  headline,
  PHONE,
  rowOf,
  screenshot,
  useBrowser,
} from '../../support/browser.ts';
import { DEAD, expectCompleted, useWorld } from '../../support/world.ts';

const ALB = 'ingress.k8s.aws/resources';
const DAY_MS = 86_400_000;
const team = { name: 'team', roles: ['requester'], token: 'team', namespaces: ['shop-*'] };

describeInBrowser('work that starts on the page', () => {
  let aws, site;
  const world = useWorld(async () => {
    aws = await startAws();
    site = await aws.site('preview');
    const rules = [{ match: 'shop-*', ttl: '3d' }];
    return {
      settings: site.settings,
      config: {
        accounts: { dev: { ...aws.account, clusters: { allow: ['eks-*'], allowDelete: true } } },
        auth: { tokens: [...LAB_AUTH.tokens, team] },
        janitor: { schedule: '0 2 1 6 *', clusters: ['preview'], accounts: ['dev'], rules },
      },
    };
  });
  afterAll(() => aws.stop());
  const open = useBrowser();
  const as = (who: string, route: string, options = {}) =>
    open(`${world.server.url}/#${route}`, { token: LAB_TOKENS[who] ?? who, ...options });
  const names = (page) => page.locator('tbody .name').allInnerTexts();
  const runsOf = async (name) => (await world.requester.list('teardown', { name })).items;

  async function start(page) {
    await button(page, 'Start this plan').press('Enter');
    await button(page, 'Start deleting').press('Enter');
    await page.waitForURL(/#\/teardowns\/td-/);
    return page.url().split('/').at(-1);
  }

  test('what expires next comes first with its reason, and is extended within a role', async () => {
    await world.admin.create(
      namespace('shop-1'),
      namespace('blog-2', { annotations: { 'unwind/ttl': '8h' } }),
      namespace('blog-old', { annotations: { 'unwind/expires': '2020-01-31' } }),
      namespace('staging', { labels: { 'unwind/protect': 'true' } }),
      namespace('tools'),
    );
    const page = await as('requester', '/environments');
    await rowOf(page, 'shop-1').getByText("It may live for 3 days, by the config's rule").waitFor();
    expect(await names(page)).toEqual(['blog-old', 'blog-2', 'shop-1', 'staging', 'tools']);
    expect(await rowOf(page, 'blog-2').innerText()).toContain('in 7 hours');
    expect(await rowOf(page, 'staging').getByRole('button').count()).toBe(0);
    await page.getByText('The next sweep is in').waitFor();
    await expectFitsPhone(page, 'environments');
    await button(page, 'expired 1').click();
    await rowOf(page, 'tools').waitFor({ state: 'detached' });
    expect(await names(page)).toEqual(['blog-old']);

    const viewer = await as('viewer', '/environments');
    await rowOf(viewer, 'shop-1').waitFor();
    expect(await viewer.getByRole('table').getByRole('button').count()).toBe(0);

    const expiry = async () => {
      const { items } = await world.requester.environments();
      return Date.parse(items.find(({ name }) => name === 'shop-1').expiresAt);
    };
    const before = await expiry();
    const phone = await as('team', '/environments', { ...PHONE, colorScheme: 'dark' });
    await button(phone, 'Extend: shop-1').press('Enter');
    expect(await names(phone)).toEqual(['shop-1']);
    await phone.getByLabel('Extend by').fill('soon');
    await phone.keyboard.press('Enter');
    await phone.getByRole('alert').getByText('by:').waitFor();
    await screenshot(phone, 'extend-phone');
    await phone.getByLabel('Extend by').fill('2d');
    await phone.keyboard.press('Enter');
    await phone.getByText('shop-1 now expires on').waitFor();
    await rowOf(phone, 'shop-1').getByText('in 4 days').waitFor();
    expect(await expiry()).toBe(before + 2 * DAY_MS);
  });

  test('a requester reads a plan, and nothing but that plan is started', async () => {
    await world.environment('pr-1');
    const page = await as('requester', '/');
    await page.getByRole('link', { name: 'New teardown' }).press('Enter');
    await button(page, 'Plan teardown: pr-1').press('Enter');
    await page.getByRole('row', { name: /^Namespace pr-1 to remove/ }).waitFor();
    await expectFitsPhone(page, 'plan');
    const planUrl = page.url();
    expect([await runsOf('pr-1'), world.writes('pr-1')]).toEqual([[], []]);

    const approver = await as('approver', new URL(planUrl).hash.slice(1));
    await approver.getByText('needs the requester role').waitFor();
    expect(await button(approver, 'Start this plan').count()).toBe(0);

    const late = await world.admin.create(configMap('pr-1/late', { finalizers: [DEAD] }));
    await world.expectRefused(await world.ended(await start(page)), /pr-1\/late now needs a step/);
    await page.getByText('Why it was refused').waitFor();

    await world.admin.patch(late, { metadata: { finalizers: null } });
    await page.goBack();
    await button(page, 'Plan again').click();
    await page.waitForURL((url) => url.href !== planUrl);
    const planId = page.url().split('/').at(-1);
    await page.getByText(planId).waitFor();
    const run = await world.ended(await start(page));
    await world.expectGone(run);
    expect(run.spec.planId).toBe(planId);
    await headline(page, 'Completed').waitFor();
  });

  test('a plan that would be refused cannot be started', async () => {
    await world.environment('pr-2', { labels: { 'unwind/protect': 'true' } });
    const page = await as('requester', `/plans/${(await world.plan('pr-2')).id}`);
    await headline(page, 'It would be refused').waitFor();
    await button(page, 'Plan again').waitFor();
    expect(await button(page, 'Start this plan').count()).toBe(0);
  });

  test('the stuck namespaces of one cause are finished together, and no others', async () => {
    for (const name of ['left-1', 'left-2', 'other']) {
      const held =
        name === 'other'
          ? configMap('other/held', { finalizers: [DEAD] })
          : ingress(`${name}/web`, `${name}.example.com`, { finalizers: [ALB] });
      await world.admin.create(namespace(name), held);
      await world.admin.delete(namespace(name));
      await eventually(
        `${name} to stick`,
        async () => (await world.admin.get(held)).metadata.deletionTimestamp,
      );
    }
    const viewer = await as('viewer', '/stuck');
    await rowOf(viewer, 'left-1').getByText('needs the requester role').waitFor();
    expect(await viewer.getByRole('button', { name: /^Plan/ }).count()).toBe(0);

    const page = await as('requester', '/stuck');
    await button(page, 'Plan to finish: other').waitFor();
    await expectFitsPhone(page, 'stuck');
    await button(page, 'Plan to finish 2 namespaces').click();
    await page.getByRole('heading', { name: 'Plan for 2 stuck namespaces' }).waitFor();
    const id = await start(page);
    const [approval, ...others] = await world.asked(id);
    expect([approval.targets.length, others]).toEqual([2, []]);
    await page.getByRole('link', { name: 'Stuck' }).click();
    await rowOf(page, 'left-2').getByRole('link', { name: 'Open teardown' }).click();
    await world.decide(id, approval);
    await headline(page, 'Completed by force, and may have leaked').waitFor();
    expect((await world.requester.list('teardown', { search: 'left-2' })).items).toMatchObject([
      { id },
    ]);
    expect(await world.admin.get(namespace('left-1'))).toBeUndefined();
    expect((await world.admin.get(configMap('other/held'))).metadata.finalizers).toEqual([DEAD]);
  });

  test('orphans are listed with their evidence, and go by their plan after approval', async () => {
    const [orphan, live] = [await site.ingress('old', 'web'), await site.ingress('live', 'web')];
    await world.admin.create(namespace('live'), ingress('live/web', live.hosts[0]));
    const limited = await as('team', '/orphans');
    await limited.getByText('Searching needs a role for a whole cluster.').waitFor();

    const page = await as('requester', '/orphans');
    await rowOf(page, 'LoadBalancer').getByText('old/web').waitFor();
    await expectFitsPhone(page, 'orphans');
    await page
      .getByRole('link', { name: `Read the plan for ${orphan.things.length} orphans` })
      .click();
    const id = await start(page);
    const [approval] = await world.asked(id);
    expect(await orphan.existing()).toEqual(orphan.all);
    await world.decide(id, approval);
    await headline(page, 'Completed').waitFor();
    expect([await orphan.existing(), await live.existing()]).toEqual([[], live.all]);
  });

  test('a whole cluster goes only once its name has been typed', async () => {
    const kubernetes = await startCluster({ tokenWebhook: aws.tokenWebhook('eks-1') });
    try {
      const onDeleted = () => kubernetes.stopApiServer();
      const eks = await (await aws.site('eks-1')).eks({ kubernetes, onDeleted });
      await aws.clients.eks.tagResource({ resourceArn: eks.arn, tags: { 'unwind/ttl': '2d' } });
      const page = await as('requester', '/environments?search=eks');
      await button(page, 'Plan teardown: eks-1').click();
      await button(page, 'Start this plan').click();
      await page.getByLabel('This deletes the whole cluster').fill('eks-2');
      await page.keyboard.press('Enter');
      await page.getByRole('alert').getByText("must be the cluster's name").waitFor();
      await screenshot(page, 'start-cluster');
      expect(await runsOf('eks-1')).toEqual([]);

      await page.getByLabel('This deletes the whole cluster').fill('eks-1');
      await page.keyboard.press('Enter');
      await page.waitForURL(/#\/teardowns\/td-/);
      expectCompleted(await world.ended(page.url().split('/').at(-1)));
      expect((await aws.clients.eks.listClusters({})).clusters).not.toContain('eks-1');
    } finally {
      await kubernetes.stop();
    }
  });

  test('the report ranks what held the teardowns up, and links to what was forced', async () => {
    const page = await as('viewer', '/report');
    const finalizers = page.getByRole('table', { name: /^Finalizers/ });
    expect(await finalizers.locator('tbody').innerText()).toMatch(
      /ingress.k8s.aws\/resources\s+aws-load-balancer-controller\s+1\s+2\s+2\s/,
    );
    await expectFitsPhone(page, 'report-small');
    await page
      .getByRole('table', { name: /forced something/ })
      .getByRole('link')
      .click();
    await headline(page, 'Completed by force, and may have leaked').waitFor();
  });
});
