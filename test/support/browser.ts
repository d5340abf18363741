// Real Chromium for the page's tests.
import { appendFile } from 'node:fs/promises';
import { join } from 'node:path';
import {
  chromium,
  type Browser,
  type BrowserContextOptions,
  type Locator,
  type Page,
} from 'playwright-core';
import { isLoopback } from '../../model/config/address.ts';
import { findChromium } from './chromium.ts';

const executablePath = findChromium();
const folder = process.env.UNWIND_SCREENSHOTS;

export const PHONE = { viewport: { width: 375, height: 740 } };

/** CI is taken to have one, so that it fails there instead of skipping. */
export const hasBrowser = Boolean(executablePath || process.env.CI);

export const describeInBrowser = hasBrowser ? describe : describe.skip;

const QUIET = [
  '--disable-gpu',
  '--disable-quic',
  '--no-first-run',
  '--disable-background-networking',
  '--disable-component-update',
  '--disable-sync',
];

/**
 * Returns `open(url, { token })`, which loads the page in a fresh profile and pastes the token.
 * A test fails if its page throws, breaks its content policy or asks for anything off loopback.
 */
export function useBrowser() {
  let browser: Promise<Browser> | undefined;
  const faults: string[] = [];
  afterEach(async () => {
    await Promise.all((await browser)?.contexts().map((context) => context.close()) ?? []);
    expect(faults.splice(0)).toEqual([]);
  });
  afterAll(async () => (await browser)?.close());

  return async (
    url: string,
    { token, ...options }: BrowserContextOptions & { token?: string } = {},
  ) => {
    if (!executablePath) throw new Error('Put chromium on PATH, or set UNWIND_CHROMIUM');
    browser ??= chromium.launch({ executablePath, args: QUIET });
    const context = await (
      await browser
    ).newContext({ viewport: { width: 1280, height: 900 }, ...options });
    context.setDefaultTimeout(90_000);
    await context.route(
      ({ hostname }) => !isLoopback(hostname),
      (route) => (faults.push(`Asked for ${route.request().url()}`), route.abort()),
    );
    const page = await context.newPage();
    page.on('pageerror', (error) => faults.push(String(error)));
    page.on(
      'console',
      (line) => /Content Security|Trusted/.test(line.text()) && faults.push(line.text()),
    );
    await page.goto(url);
    if (token) {
      await page.getByLabel('Token').fill(token);
      await page.keyboard.press('Enter');
      await page.getByRole('navigation').waitFor();
    }
    return page;
  };
}

/** Saves `<name>.png` in the folder that UNWIND_SCREENSHOTS names, if it is set. */
export async function screenshot(page: Page, name: string, height = 10_000): Promise<void> {
  const clip = { x: 0, y: 0, width: 10_000, height };
  if (!folder) return;
  // The side bar stays in view, so it would be drawn halfway down.
  await page.evaluate('scrollTo(0, 0)');
  await page.screenshot({ path: join(folder, `${name}.png`), fullPage: true, clip });
}

/** Fails if the page is wider than a phone. It is saved in light, in dark and at that width. */
export async function expectFitsPhone(page: Page, name: string): Promise<void> {
  const viewport = page.viewportSize();
  await screenshot(page, name);
  await page.emulateMedia({ colorScheme: 'dark' });
  await screenshot(page, `${name}-dark`);
  await page.emulateMedia({ colorScheme: 'light' });
  await page.setViewportSize(PHONE.viewport);
  // The graph is laid out again a frame later.
  await page.evaluate('new Promise((r) => requestAnimationFrame(() => requestAnimationFrame(r)))');
  await screenshot(page, `${name}-phone`, 2000);
  expect(await page.evaluate('document.documentElement.scrollWidth - innerWidth')).toBe(0);
  await page.setViewportSize(viewport);
}

/** Notes how long the work took in `timings.txt`, beside the screenshots. It asserts nothing. */
export async function timed(what: string, work: () => Promise<unknown>): Promise<void> {
  const start = performance.now();
  await work();
  const line = `${Math.round(performance.now() - start)} ms\t${what}\n`;
  if (folder) await appendFile(join(folder, 'timings.txt'), line);
}

export const button = (within: Page | Locator, name: string) =>
  within.getByRole('button', { name, exact: true });

export const rowOf = (page: Page, name: string) =>
  page.getByRole('row').filter({ has: page.getByText(name, { exact: true }) });

export const headline = (page: Page, text: string) =>
  page.locator('.headline').getByText(text, { exact: true });
