import { setTimeout as sleep } from 'node:timers/promises';
import { configMap, ingress, namespace } from '../../../infra/lab/manifests.ts';
import { LAB_TOKENS } from '../../../infra/lab/unwind.ts';
import {
  button,
  describeInBrowser,
  expectFitsPhone,
  headline,
  PHONE,
  screenshot,
  useBrowser,
} from '../../support/browser.ts';
import { installedBy, record } from '../../support/helm.ts';
import { DEAD, useWorld } from '../../support/world.ts';

/** Longer than the page's interval between polls. */
const QUIET_MS = 2500;

describeInBrowser("a run's page", () => {
  const world = useWorld();
  const open = useBrowser();
  const as = (role: string, id: string, options = {}) =>
    open(`${world.server.url}/#/teardowns/${id}`, { token: LAB_TOKENS[role], ...options });

  async function stuck(name: string) {
    await world.environment(name);
    await world.admin.create(configMap(`${name}/stuck`, { finalizers: [DEAD] }));
    return again(name);
  }
  async function again(name: string) {
    const id = await world.begin(name, { finalizerTimeout: '1s' });
    const [approval] = await world.asked(id);
    return { id, approval };
  }

  test('a receipt groups by release, and an approver restores from it', async () => {
    await world.environment('pr-1');
    const installed = ['a', 'b', 'c', 'd', 'e'].map((n) => configMap(`pr-1/${n}`, installedBy()));
    const { metadata, ...release } = record({ objects: installed });
    const { name, labels } = metadata;
    await world.admin.create(...installed, {
      ...release,
      metadata: { name, namespace: 'pr-1', labels },
    });
    const run = await world.run('pr-1');
    await world.expectGone(run);

    const requester = await as('requester', run.id);
    expect(
      await requester.getByRole('link', { name: 'Open in Temporal' }).getAttribute('href'),
    ).toMatch(/teardown%2Fpreview%2Fpr-1\/[0-9a-f-]{36}\/history$/);
    await button(requester, 'ConfigMap: 5 objects').press('Enter');
    const ofRelease = requester.locator('tbody', { hasText: 'Helm release pr-1/app' });
    await ofRelease.getByText('pr-1/e').waitFor();
    expect(await ofRelease.innerText()).not.toContain('pr-1/settings');
    expect(await requester.locator('.headline').getAttribute('data-state')).toBe('completed');
    expect(await requester.locator('.events time').first().innerText()).toMatch(/\b20\d\d\b/);
    expect(await button(requester, 'Restore').count()).toBe(0);

    const page = await as('approver', run.id);
    await button(page, 'Restore').press('Enter');
    await screenshot(page, 'restore-confirm');
    await page.keyboard.press('Escape');
    await page.getByRole('dialog').waitFor({ state: 'detached' });
    expect((await world.approver.list('restore')).items).toEqual([]);
    await page.keyboard.press('Enter');
    await button(page, 'Restore from the snapshot').click();
    await page.getByRole('heading', { name: 'pr-1 (restore)' }).waitFor();
    const report = page.getByRole('table', { name: 'Report' });
    await report.getByRole('row', { name: /^Namespace pr-1 restored/ }).waitFor();
    await report.getByRole('row', { name: /^Secret .* cannot be restored/ }).waitFor();
    expect(await world.admin.intact(configMap('pr-1/e'))).toBe(true);
    await expectFitsPhone(page, 'restore');

    await page.getByRole('link', { name: 'The teardown of pr-1' }).click();
    await page.getByRole('link', { name: /^Restore by/ }).click();
    await report.waitFor();
  });

  test('a requester cancels, on a phone, after confirming', async () => {
    const { id } = await stuck('pr-2');
    const approver = await as('approver', id);
    await approver.getByLabel('Reason').waitFor();
    expect(await button(approver, 'Cancel teardown').count()).toBe(0);

    const page = await as('requester', id, PHONE);
    await button(page, 'Cancel teardown').click();
    await screenshot(page, 'cancel-phone');
    await button(page, 'Go back').click();
    expect((await world.requester.run(id)).state).toBe('awaiting-approval');
    await button(page, 'Cancel teardown').click();

    // While it is sending, the dialog stays, or a failure would go unseen.
    const sent = Promise.withResolvers();
    await page.route('**/cancel', sent.resolve, { times: 1 });
    await button(page, 'Stop deleting').click();
    await button(page, 'Sending…').waitFor();
    for (let n = 0; n < 3; n++) await page.keyboard.press('Escape');
    await page.mouse.click(1, 1);
    await button(page, 'Close').click({ force: true, timeout: 5000 });
    await (await sent.promise).abort();
    await page.getByRole('dialog').getByText('may have taken effect').waitFor();

    await button(page, 'Stop deleting').click();
    await headline(page, 'Cancelled').waitFor();
    await page.getByRole('row', { name: /^ConfigMap pr-2\/stuck left behind/ }).waitFor();
    await button(page, 'delete Namespace pr-2: not done').waitFor();
    expect(await world.admin.intact(namespace('pr-2'))).toBe(true);
  });

  test('a repeated request shows the denial, and a reason outlasts signing in again', async () => {
    const first = await stuck('pr-3');
    expect(first.approval.deniedBefore).toBeUndefined();
    await world.decide(first.id, first.approval, 'deny');
    await world.ended(first.id);
    const [{ id }, other] = await Promise.all([again('pr-3'), stuck('pr-4')]);
    expect(other.approval.deniedBefore).toBeUndefined();

    const page = await as('approver', id);
    const earlier = page.getByRole('link', { name: 'an earlier run of pr-3' });
    expect(await earlier.getAttribute('href')).toContain(first.id);
    await page.getByRole('article').getByText('checked in the lab').waitFor();
    expect((await world.server.cli(['approvals'])).stdout).toMatch(
      /Earlier +oncall denied this on/,
    );
    await screenshot(page, 'denied-before');

    await page.getByLabel('Reason').fill('The controller is gone for good');
    await page.evaluate('sessionStorage.setItem("unwind-token", "expired")');
    await page.getByLabel('Token').fill(LAB_TOKENS.approver);
    await page.keyboard.press('Enter');
    expect(await page.getByLabel('Reason').inputValue()).toBe('The controller is gone for good');

    // This decision never reaches the server, which the page cannot tell from a lost reply.
    await page.route('**/v1/decisions', (route) => route.abort(), { times: 1 });
    await button(page, 'Approve').click();
    await page.getByText('Sent, but not confirmed').waitFor();
    await screenshot(page, 'unconfirmed');
    await button(page, 'Approve').click();
    await page.getByText('Approved 1 request.').waitFor();
    expect(await page.getByText('Sent, but not confirmed').count()).toBe(0);
    await world.expectGone(await world.ended(id));

    const hung = await as('approver', other.id);
    await hung.getByLabel('Reason').waitFor();
    // This list is read only twice a minute.
    const slow = await open(`${world.server.url}/#/environments`, { token: LAB_TOKENS.viewer });
    await slow.getByRole('table').waitFor();
    for (const each of [hung, slow]) await each.route('**/v1/**', () => {});
    for (const each of [hung, slow])
      await each.getByRole('alert').getByText('has not answered since').waitFor();
  });

  test('a refused run has no pending step, and the page stops asking about it', async () => {
    await world.environment('pr-5', { labels: { 'unwind/protect': 'true' } });
    const run = await world.run('pr-5');
    const page = await as('approver', run.id);
    await page.getByText('Why it was refused').waitFor();
    await button(page, 'delete Namespace pr-5: not done').waitFor();
    await page.getByText('Nothing was removed or changed.').waitFor();
    await page.locator('.events li').first().waitFor();
    await screenshot(page, 'refused');
    const asked = [];
    page.on('request', (request) => request.url().includes(run.id) && asked.push(request.url()));
    await sleep(QUIET_MS);
    expect(asked).toEqual([]);
    expect(await page.getByRole('main').innerText()).not.toMatch(/pending/i);
  });

  test('a hold is released from its page', async () => {
    const controller = 'aws-load-balancer-controller';
    const finalizers = ['ingress.k8s.aws/resources'];
    const web = ingress('live/web', 'web.example.com', { finalizers });
    await world.admin.create(namespace('live'), web);
    const { id } = await world.requester.hold({ cluster: 'preview', controller });
    await world.decide(id, (await world.asked(id))[0]);

    const page = await as('requester', id);
    await headline(page, 'Held').waitFor();
    expect((await world.admin.get(web)).metadata.finalizers).toBeUndefined();
    await button(page, 'Release hold').click();
    await button(page, 'Release').click();
    await headline(page, 'Completed').waitFor();
    expect((await world.admin.get(web)).metadata.finalizers).toEqual(finalizers);
  });

  test('a mistyped name does not look like a success', async () => {
    await world.environment('checkout');
    const page = await as('requester', (await world.run('chekout')).id);
    await headline(page, 'Nothing was removed').waitFor();
    await page.getByRole('heading', { name: 'Receipt' }).waitFor();
    expect(await page.locator('main [data-state=completed]').count()).toBe(0);
    await screenshot(page, 'not-found');
  });
});
