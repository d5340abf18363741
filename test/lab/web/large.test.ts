import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import pLimit from 'p-limit';
import { receiptDoc, requestDoc, resultDoc } from '../../../activities/archive/documents.ts';
import { openArchive } from '../../../activities/archive/open.ts';
import { configMap } from '../../../infra/lab/manifests.ts';
import { eventually } from '../../../infra/lab/process.ts';
import { LAB_AUTH, LAB_TOKENS } from '../../../infra/lab/unwind.ts';
import { makeId } from '../../../model/ids.ts';
import { totalOf } from '../../../model/report/figures.ts';
import {
  button,
  describeInBrowser,
  expectFitsPhone,
  rowOf,
  screenshot,
  timed,
  useBrowser,
} from '../../support/browser.ts';
import { DEAD, useWorld } from '../../support/world.ts';

const RUNS = 10_000;
const OBJECTS = 5000;
const SPAN_MS = 80 * 86_400_000;
const team = { name: 'team', roles: ['viewer'], token: 'team', namespaces: ['pr-999*'] };

/** The oldest run, pr-0, is the only one that failed. */
const stateOf = (n: number) =>
  n === 0 ? 'failed' : ({ 1: 'incomplete', 2: 'cancelled' }[n % 25] ?? 'completed');

describeInBrowser('a large installation', () => {
  const world = useWorld(() => ({ config: { auth: { tokens: [...LAB_AUTH.tokens, team] } } }));
  const open = useBrowser();
  async function visit(route: string, token = LAB_TOKENS.requester) {
    const page = await open(`${world.server.url}/#/sweeps`, { token });
    return { page, load: () => page.goto(`${world.server.url}/#${route}`) };
  }

  /** Copies one real teardown's documents, under other names and times. */
  beforeAll(async () => {
    await world.environment('sample');
    const sample = await world.run('sample');
    const fileOf = (doc) => join(world.server.dataDir, 'archive', doc.key);
    const docs = [requestDoc, resultDoc, receiptDoc];
    const texts = docs.map((doc) => readFileSync(fileOf(doc(sample.id)), 'utf8'));
    for (let n = 0; n < RUNS - 1; n++) {
      const shift = SPAN_MS * (1 - (n / RUNS) ** 0.7);
      const id = makeId('teardown', Math.floor(Date.parse(sample.requestedAt) - shift), '00000000');
      for (const [index, doc] of docs.entries()) {
        const text = texts[index]
          .replaceAll(sample.id, id)
          .replaceAll('sample', `pr-${n}`)
          .replaceAll('"completed"', `"${stateOf(n)}"`)
          .replaceAll(/\d{4}-[\d-]+T[\d:.]+Z/g, (at) =>
            new Date(Date.parse(at) - shift).toISOString(),
          );
        mkdirSync(dirname(fileOf(doc(id))), { recursive: true });
        writeFileSync(fileOf(doc(id)), text);
      }
    }
    // A worker summarises ended runs as it starts. The second restart empties the server's caches.
    await world.server.restart();
    const summaries = openArchive({ dataDir: world.server.dataDir });
    const first = new Date(Date.parse(sample.requestedAt) - SPAN_MS).toISOString().slice(0, 10);
    await eventually(
      'the summaries',
      async () => (await summaries.names('summaries', { prefix: first })).length > 0,
      120_000,
    );
    await world.server.restart();
  });

  test('typing finds the oldest of 10,000 runs, and the address keeps the filters', async () => {
    const { page, load } = await visit('/teardowns');
    await timed('list of 10,000 runs', () => load().then(() => rowOf(page, 'sample').waitFor()));
    await timed('its counts', () => button(page, 'all 10,000').waitFor());
    expect(await page.getByRole('columnheader').allInnerTexts()).toEqual(
      expect.arrayContaining(['Environment', 'State', 'Removed', 'Duration']),
    );
    expect(await page.locator('tbody tr').count()).toBe(50);
    await screenshot(page, 'list-large', 900);

    const search = page.getByRole('searchbox');
    await search.pressSequentially('PR-');
    await timed('first search of them all', () =>
      search.press('0').then(() => rowOf(page, 'pr-0').waitFor()),
    );
    await button(page, 'all 1').waitFor();
    await rowOf(page, 'pr-0').getByRole('link').click();
    await page.getByRole('heading', { name: 'pr-0' }).waitFor();
    await page.goBack();
    await timed('the same search again', () => rowOf(page, 'pr-0').waitFor());
    expect(await search.inputValue()).toBe('PR-0');

    await search.fill('');
    await button(page, 'all 10,000').waitFor();
    await timed('first filter by a rare state', async () => {
      await button(page, 'failed 1').click();
      await rowOf(page, 'pr-0').waitFor();
    });
    await button(page, 'cancelled 400').click();
    await rowOf(page, 'pr-9977').waitFor();
    await page.getByRole('link', { name: 'Older' }).click();
    await rowOf(page, 'pr-8727').waitFor();
    await page.reload();
    await rowOf(page, 'pr-8727').waitFor();
    expect(await rowOf(page, 'pr-9977').count()).toBe(0);
  });

  test('a limited role counts only the runs that it may view', async () => {
    const { page, load } = await visit('/teardowns', team.token);
    await load();
    await button(page, 'all 10').waitFor();
    // Nine are among the newest, and the tenth is 9,000 runs further back.
    await rowOf(page, 'pr-999').waitFor();
    expect(await page.locator('tbody tr').count()).toBe(10);
  });

  test('the chart and the downloads agree with the report, for the chosen period', async () => {
    const { page, load } = await visit('/report?since=90d');
    const weeks = page.getByRole('img', { name: /eek of / });
    await timed('report of 10,000 runs', () => load().then(() => weeks.first().waitFor()));
    const report = await world.requester.report({ since: '90d' });
    expect(await weeks.count()).toBe(report.weeks.length);
    const { start, teardowns } = report.weeks.at(-2);
    await page
      .getByRole('img', {
        name: `Week of ${start}: ${teardowns.completed.toLocaleString('en')} completed,`,
      })
      .waitFor();
    await page.locator('.figures').getByText('10,000', { exact: true }).waitFor();
    await expectFitsPhone(page, 'report');

    const download = async (label: string) => {
      const [file] = await Promise.all([
        page.waitForEvent('download'),
        button(page, label).click(),
      ]);
      return readFileSync(await file.path(), 'utf8');
    };
    expect(JSON.parse(await download('JSON')).teardowns).toEqual(report.teardowns);
    expect(await download('CSV of totals')).toMatch(/,failed,1\r\n/);
    await page.getByLabel('Period').selectOption({ index: 5 });
    const query = Object.fromEntries(new URLSearchParams(page.url().split('?')[1]));
    const month = await world.requester.report(query);
    await page.getByText(`from ${query.since} to ${query.until} (UTC)`).waitFor();
    expect((await download('CSV of teardowns')).trim().split('\r\n')).toHaveLength(
      1 + totalOf(month.teardowns),
    );
  });

  test('a plan of 5,000 objects makes a small page, on which any can be found', async () => {
    await world.environment('large');
    await pLimit(16).map(Array(OBJECTS).keys(), (n) =>
      world.admin.create(configMap(`large/item-${n}`, { finalizers: [DEAD] })),
    );
    const { page, load } = await visit(`/plans/${(await world.plan('large')).id}`);
    await timed('plan of 5,000 objects', () =>
      load().then(() => button(page, 'ConfigMap: 5,000 objects').waitFor()),
    );
    await screenshot(page, 'plan-large');
    await timed('finding one of them', async () => {
      await page.getByLabel('Filter the plan').fill('item-4999');
      await page.getByRole('row', { name: /^ConfigMap large\/item-4999/ }).waitFor();
    });
    expect(await page.locator('*').count()).toBeLessThan(600);
  });
});
