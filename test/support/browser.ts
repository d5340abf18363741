// Real Chromium for the page's tests.
import { join } from 'node:path';
import { chromium, type Browser, type BrowserContextOptions, type Page } from 'playwright-core';
import { isLoopback } from '../../model/config/address.ts';
import { findChromium } from './chromium.ts';

const executablePath = findChromium();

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
  const folder = process.env.UNWIND_SCREENSHOTS;
  const clip = { x: 0, y: 0, width: 10_000, height };
  if (folder) await page.screenshot({ path: join(folder, `${name}.png`), fullPage: true, clip });
}
