import type { Page } from 'playwright-core';
import {
  boundVolume,
  claim,
  configMap,
  defineKind,
  deployment,
  ingress,
  secret,
} from '../../../infra/lab/manifests.ts';
import { LAB_TOKENS, startUnwind } from '../../../infra/lab/unwind.ts';
import {
  describeInBrowser,
  expectFitsPhone,
  PHONE,
  rowOf,
  screenshot,
  useBrowser,
} from '../../support/browser.ts';
import { CLIENT, restartWithIssuers, startIssuer } from '../../support/issuer.ts';
import { send } from '../../support/shell.ts';
import { DEAD, useWorld } from '../../support/world.ts';

const MARKUP = '<img src=x onerror=alert(1)>';
const overflow = (page: Page) => page.evaluate('document.documentElement.scrollWidth - innerWidth');

describeInBrowser('the page', () => {
  let issuer;
  const world = useWorld(() => ({
    config: { janitor: { schedule: '0 2 1 1 *', clusters: ['preview'] } },
  }));
  beforeAll(async () => {
    issuer = await startIssuer(world.server.url, { oncall: { groups: ['platform'] } });
    const rules = [{ claims: { groups: 'platform' }, roles: ['approver'] }];
    await restartWithIssuers(world.server, [
      { name: 'company', issuer: issuer.url, signIn: CLIENT, rules },
    ]);
  });
  afterAll(() => issuer?.stop());
  const open = useBrowser();
  const asApprover = (route: string, options = {}) =>
    open(`${world.server.url}/#${route}`, { token: LAB_TOKENS.approver, ...options });

  async function stuck(name: string, finalizer = DEAD) {
    await world.environment(name);
    await world.admin.create(configMap(`${name}/stuck`, { finalizers: [finalizer] }));
    const id = await world.begin(name, { finalizerTimeout: '1s' });
    await world.asked(id);
    return id;
  }

  test('a link survives signing in, and leads to the graph, a decision and the receipt', async () => {
    const { admin } = world;
    await world.environment('pr-482');
    const group = 'db.example.com';
    const [database, user] = await Promise.all(
      ['Database', 'DatabaseUser'].map((kind) => defineKind(admin, kind, group)),
    );
    const metadata = { finalizers: [`${group}/cleanup`] };
    await world.operator({
      path: 'pr-482/db-operator',
      kinds: [database, user],
      finalizer: metadata.finalizers[0],
    });
    await admin.create(
      secret('pr-482/orders-password'),
      database('pr-482/orders', { metadata, spec: { secretRef: { name: 'orders-password' } } }),
      ...['checkout', 'reports'].map((name) =>
        user(`pr-482/${name}`, { metadata, spec: { databaseRef: { name: 'orders' } } }),
      ),
      deployment('pr-482/web'),
      ingress('pr-482/web', 'pr-482.preview.example.com', {
        finalizers: ['ingress.k8s.aws/resources'],
      }),
    );
    await admin.create(
      boundVolume(await admin.create(claim('pr-482/uploads')), 'Retain', 'vol-0a1b2c'),
    );
    const id = await world.begin('pr-482', { finalizerTimeout: '15s' });
    await world.until(
      id,
      ({ state, progress }) =>
        state === 'awaiting-approval' && progress.some(({ done }) => done >= 3),
    );

    const page = await open(`${world.server.url}/#/teardowns/${id}`);
    await page.getByRole('button', { name: 'Sign in with company' }).waitFor();
    await screenshot(page, 'sign-in');
    await page.getByRole('button', { name: 'Sign in with company' }).click();
    await page.locator('[name=account]').fill('oncall');
    await page.keyboard.press('Enter');
    await page.getByRole('heading', { name: 'pr-482', exact: true }).waitFor();
    expect(page.url()).toBe(`${world.server.url}/#/teardowns/${id}`);
    expect(await page.evaluate('document.cookie')).not.toContain('unwind');

    const { items: steps } = await world.requester.steps(id);
    await page.getByRole('button', { name: 'delete Ingress pr-482/web: needs approval' }).waitFor();
    expect(await page.locator('.node').count()).toBe(steps.length);
    expect(await page.locator('.edge').count()).toBe(steps.flatMap(({ after }) => after).length);
    await page.getByRole('button', { name: 'delete Database pr-482/orders: done' }).press('Enter');
    const { reason, after } = steps.find(({ target }) => target.kind === 'Database');
    await page.getByLabel('Selected step').getByText(after[0].reason).first().waitFor();
    expect(await page.getByLabel('Selected step').innerText()).toContain(reason);
    expect(
      await page.getByRole('link', { name: 'Open in Temporal' }).getAttribute('href'),
    ).toContain('teardown%2Fpreview%2Fpr-482');
    await page.locator('.events').getByText('is needed').first().waitFor();
    await page.getByRole('heading', { name: 'Plan' }).click();
    await screenshot(page, 'teardown', 1288);
    await page.getByLabel('Selected step').press('Escape');
    await page.setViewportSize(PHONE.viewport);
    await page.waitForFunction(
      'document.querySelector(".node").getBoundingClientRect().right < 375',
    );
    expect(await overflow(page)).toBe(0);
    await screenshot(page, 'teardown-phone');

    const node = page.getByRole('button', { name: 'delete Ingress pr-482/web: needs approval' });
    await node.press('Enter');
    await page.getByRole('dialog').getByLabel('Selected step').waitFor();
    for (const key of [...Array(8).fill('Tab'), ...Array(8).fill('Shift+Tab')]) {
      await page.keyboard.press(key);
      expect(await page.locator('dialog:focus-within').count()).toBe(1);
    }
    await screenshot(page, 'sheet-phone');
    await page.keyboard.press('Escape');
    await page.getByRole('dialog').waitFor({ state: 'detached' });
    await node.and(page.locator(':focus')).waitFor();

    await page.getByLabel('Reason').fill(MARKUP);
    await page.keyboard.press('Tab');
    await page.keyboard.press('Enter');
    await page.getByText(`by company:oncall: ${MARKUP}`, { exact: true }).waitFor();
    await page.getByText('Completed by force, and may have leaked').waitFor();
    expect(await page.locator('.headline').getAttribute('data-state')).toBe('warning');
    const receipt = page.getByRole('table', { name: 'Receipt' });
    await page.getByRole('button', { name: '1 forced' }).press('Enter');
    await page.getByText(/^1 of \d+ listed$/).waitFor();
    expect(await receipt.locator('tbody').innerText()).toMatch(
      /^Ingress\s+pr-482\/web\s+forced\s+removed\s+company:oncall approved.*\s+ingress.k8s.aws/,
    );
    await page.keyboard.press('Enter');
    await receipt.getByRole('row', { name: /^PersistentVolume .* kept .*Retain/ }).waitFor();
    expect(await overflow(page)).toBe(0);
    await screenshot(page, 'receipt-phone');
    expect(await page.locator('main img').count()).toBe(0);
    await world.expectGone(await world.ended(id));
    await page.setViewportSize({ width: 1280, height: 900 });
    await screenshot(page, 'receipt');

    await page.getByRole('button', { name: 'Sign out' }).click();
    await page.getByLabel('Token').waitFor();
    await page.reload();
    await page.getByLabel('Token').waitFor();
  });

  test('one decision covers the approvals of a cause that were on show, and no others', async () => {
    const [a, b, other] = await Promise.all([
      stuck('pr-1'),
      stuck('pr-2'),
      stuck('pr-3', 'other.example.com/cleanup'),
    ]);
    const page = await asApprover('/approvals');
    const group = page.getByRole('article').filter({ hasText: DEAD });
    await group.getByRole('button', { name: 'Approve 2' }).click();
    const late = await stuck('pr-4');
    await group.getByText('1 more request').waitFor();
    expect((await world.approver.approvals()).items).toHaveLength(4);
    await expectFitsPhone(page, 'inbox');

    await group.getByLabel('Reason').fill('The controller was removed on purpose');
    await group.getByText('The finalizer stays').waitFor();
    await group.getByLabel('Include pr-2').press('Space');
    await group.getByRole('button', { name: 'Approve 1' }).click();
    await page.getByText('Approved 1 request.').waitFor();
    await world.expectGone(await world.ended(a));
    expect((await world.requester.run(b)).state).toBe('awaiting-approval');

    // This decision reaches the server, and its reply is lost.
    await page.route('**/v1/decisions', (route) => route.fetch().then(() => route.abort()));
    await group.getByLabel('Reason').fill('This one too');
    await group.getByRole('button', { name: 'Approve', exact: true }).click();
    await group.getByLabel('Reason').waitFor({ state: 'detached' });
    await page.getByText('Approved 1 request.').waitFor();
    expect(await page.getByText('Not decided').count()).toBe(0);
    await world.expectGone(await world.ended(b));
    expect((await world.approver.approvals()).items.map(({ teardownId }) => teardownId)).toEqual([
      other,
      late,
    ]);

    await page.getByRole('link', { name: 'Teardowns' }).click();
    const row = rowOf(page, 'pr-4');
    await row.getByText('needs approval').waitFor();
    const phone = await asApprover(`/teardowns/${late}`, { ...PHONE, colorScheme: 'dark' });
    await phone.getByLabel('Reason').fill('Not yet');
    await screenshot(phone, 'dark-phone');
    await phone.getByRole('button', { name: 'Deny' }).click();
    await row.getByText('incomplete', { exact: true }).waitFor();
    await expectFitsPhone(page, 'list');
  });

  test('a sweep opens from its link, after a wrong token was turned away', async () => {
    await world.environment('old', { annotations: { 'unwind/expires': '2020-01-31' } });
    await world.environment('odd', { annotations: { 'unwind/ttl': MARKUP } });
    const { id } = await world.approver.startSweep({ dryRun: true });

    const page = await open(`${world.server.url}/#/sweeps/${id}`);
    await page.getByLabel('Token').fill('wrong');
    await page.keyboard.press('Enter');
    await page.getByRole('alert').getByText('the token is not known').waitFor();
    await page.getByLabel('Token').fill(LAB_TOKENS.requester);
    await page.keyboard.press('Enter');
    await page.getByRole('heading', { name: 'Expired 1' }).waitFor();
    const expired = rowOf(page, 'old');
    expect(await expired.innerText()).toMatch(/days ago[^]*2020[^]*The time is set by/);
    expect(await expired.locator('time').first().getAttribute('datetime')).toMatch(/^2020-01-31/);
    expect(await rowOf(page, 'odd').innerText()).toContain('<img');
    await expectFitsPhone(page, 'sweep');
    await page.getByRole('link', { name: 'Sweeps' }).click();
    await rowOf(page, 'Dry run').getByText('completed').waitFor();
    await expectFitsPhone(page, 'sweeps');
  });

  test('5,000 steps and 5,000 objects make a small page, on which any step can be found', async () => {
    const id = await stuck('large', 'large.example.com/cleanup');
    const [first] = (await world.requester.steps(id)).items;
    const [approval] = (await world.approver.approvals()).items.filter(
      ({ teardownId }) => teardownId === id,
    );
    const items = Array.from({ length: 5000 }, (_, n) => ({
      ...first,
      id: `s${n}`,
      stage: 1 + Math.floor(n / 1000),
      state: n < 1500 ? 'done' : 'pending',
      target: { ...first.target, kind: `Kind${n % 3}`, name: `object-${n}`, uid: `u${n}` },
      after: n < 1000 ? [] : [{ step: `s${n - 1000}`, reason: MARKUP }],
    }));
    const targets = items.map(({ target }) => ({ ...target, lastError: MARKUP }));
    const page = await asApprover('/sweeps');
    await page.route('**/steps', (route) => route.fulfill({ json: { items } }));
    await page.route('**/v1/approvals', (route) =>
      route.fulfill({ json: { items: [{ ...approval, targets }], unanswered: [] } }),
    );
    await page.goto(`${world.server.url}/#/teardowns/${id}`);
    await page.reload();

    await page.getByRole('heading', { name: 'Objects 5,000' }).waitFor();
    await page.getByPlaceholder('Find among 5,000 steps').fill('object-4999');
    await page.getByRole('button', { name: 'Kind1 large/object-4999' }).click();
    await page.getByRole('heading', { name: 'delete Kind1 large/object-4999' }).waitFor();
    expect(await page.locator('blockquote').first().innerText()).toContain(MARKUP);
    expect(await page.locator('*').count()).toBeLessThan(600);
    await screenshot(page, 'large');
  });

  test('without auth it opens at once, and cannot be framed', async () => {
    const server = await startUnwind({ auth: undefined });
    try {
      const page = await open(server.url);
      await page.getByText('No teardowns.').waitFor();
      const { headers } = await send(server.url, 'GET');
      expect(headers['content-security-policy']).toMatch(
        /default-src 'none'.*frame-ancestors 'none'/,
      );
    } finally {
      await server.stop();
    }
  });
});
