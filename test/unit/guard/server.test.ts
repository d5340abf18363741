import { copyFileSync, writeFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import * as fc from 'fast-check';
import { pino } from 'pino';
import { createGuardApp } from '../../../api/guard/app.ts';
import { Reviewer } from '../../../api/guard/reviewer.ts';
import { startGuard } from '../../../api/guard/start.ts';
import { loopbackCertificate } from '../../../infra/lab/certificate.ts';
import { clientOf, prepareGuard, reviewOfDeleting } from '../../../infra/lab/guard.ts';
import { eventually, scratchFolder } from '../../../infra/lab/process.ts';
import { Config } from '../../../worker/config.ts';
import { cacheOf, deletionOf, operator, widget } from '../../support/guard.ts';

const log = pino({ level: 'silent' });
const ops = operator('ops/keeper');
const inUse = widget('shop/one');
const pair = loopbackCertificate(scratchFolder('guard'));
const appIn = (mode) => createGuardApp(cacheOf(ops, inUse).cache, mode, pair, log);
const post = (app, payload) =>
  app.inject({
    method: 'POST',
    url: '/validate',
    headers: { 'content-type': 'application/json' },
    payload,
  });

test('a refusal is also sent as warnings, and warn mode gives the same grounds', async () => {
  const [denied, warned] = await Promise.all(
    ['deny', 'warn'].map(async (mode) =>
      (await post(appIn(mode), reviewOfDeleting(ops.workload))).json(),
    ),
  );
  const { warnings } = denied.response;
  expect(warnings.join(' ')).toContain('Widget shop/one');
  const envelope = { apiVersion: 'admission.k8s.io/v1', kind: 'AdmissionReview' };
  expect(warned).toEqual({
    ...envelope,
    response: {
      uid: 'review-1',
      allowed: true,
      warnings: [...warnings.slice(0, 2), expect.stringContaining('warn mode')],
    },
  });
  expect(denied.response).toEqual({
    uid: 'review-1',
    allowed: false,
    warnings,
    status: { code: 403, reason: 'Forbidden', message: warnings.join(' ') },
  });
});

test.each([
  ['text', 'not json', 400, /JSON/],
  [
    'no request',
    JSON.stringify({ apiVersion: 'admission.k8s.io/v1', kind: 'AdmissionReview' }),
    400,
    /request/,
  ],
  [
    'an older version',
    JSON.stringify({ ...reviewOfDeleting(ops.home), apiVersion: 'v1beta1' }),
    400,
    /apiVersion/,
  ],
  ['9 MiB', JSON.stringify('x'.repeat(9 * 2 ** 20)), 413, /too large/],
])('a body with %s gets an error that says why', async (_what, payload, status, why) => {
  const reply = await post(appIn('deny'), payload);
  expect([reply.statusCode, reply.json().message]).toEqual([status, expect.stringMatching(why)]);
});

test('whatever an object holds, its review is answered, and a fault allows it', async () => {
  const app = appIn('deny');
  const field = fc.constantFrom(
    'annotations',
    'finalizers',
    'ownerReferences',
    'managedFields',
    'labels',
    'name',
  );
  await fc.assert(
    fc.asyncProperty(
      fc.dictionary(field, fc.jsonValue()),
      fc.jsonValue(),
      async (metadata, spec) => {
        const oldObject = { metadata: { name: 'other', ...metadata }, spec };
        const reply = await post(
          app,
          JSON.stringify(reviewOfDeleting(ops.workload, { oldObject })),
        );
        expect(reply.json().response).toMatchObject({ uid: 'review-1', allowed: true });
      },
    ),
    { seed: 13 },
  );
});

describe("the cache's lag", () => {
  test('a refusal waits for objects that are being finalized at this moment', async () => {
    const going = widget('shop/one', { deletionTimestamp: new Date().toISOString() });
    const guard = cacheOf(ops, going);
    const reviewer = new Reviewer(guard.cache);
    expect((await reviewer.review(deletionOf(ops.workload))).outcome).toBe('refused');
    const verdict = reviewer.review(deletionOf(ops.workload));
    await sleep(10);
    guard.remove(going);
    expect((await verdict).outcome).toBe('allowed');
  });

  test('a review waits for the first listing of a new kind', async () => {
    const guard = cacheOf(ops);
    guard.cache.gaps.set('widgets.example.com', { reason: 'It is listing.', loading: true });
    const verdict = new Reviewer(guard.cache).review(deletionOf(ops.workload));
    await sleep(10);
    guard.set(inUse);
    guard.cache.gaps.clear();
    expect((await verdict).outcome).toBe('refused');
  });

  test('a role is not kept for a workload that has just been let go', async () => {
    const guard = cacheOf(ops, inUse);
    const reviewer = new Reviewer(guard.cache);
    const metadata = { ...ops.workload.metadata, annotations: { 'unwind/allow-delete': 'true' } };
    await reviewer.review(deletionOf({ ...ops.workload, metadata }));
    const verdict = reviewer.review(deletionOf(ops.role));
    await sleep(10);
    guard.remove(ops.workload);
    expect((await verdict).outcome).toBe('warned');
  });

  test('two copies that are deleted at once do not each rely on the other', async () => {
    const second = operator('spare/keeper');
    const guard = cacheOf(ops, second, inUse);
    const reviewer = new Reviewer(guard.cache);
    const [first, last] = [ops, second].map(({ workload }) =>
      reviewer.review(deletionOf(workload)),
    );
    expect((await first).outcome).toBe('warned');
    await sleep(10);
    guard.remove(ops.workload);
    expect((await last).outcome).toBe('refused');
  });
});

describe('a guard whose cluster cannot be reached', () => {
  const configWith = (guard) =>
    Config.parse({
      clusters: { preview: { kubeconfig: `${guard.certFile}.absent`, context: 'lab' } },
      guard,
    });

  test('allows with a warning, is not ready, and takes up a rotated certificate', async () => {
    const { settings, call } = await prepareGuard();
    const guard = await startGuard(configWith(settings), log);
    try {
      const { body } = await call('/validate', JSON.stringify(reviewOfDeleting(ops.workload)));
      expect(JSON.parse(body).response).toMatchObject({
        allowed: true,
        warnings: [expect.any(String), expect.stringContaining('kubeconfig')],
      });
      expect([(await call('/healthz')).status, (await call('/readyz')).status]).toEqual([200, 503]);
      expect((await call('/metrics')).body).toContain(
        'unwind_guard_reviews_total{outcome="warned"} 1',
      );

      const trustingNew = clientOf(settings.listen, pair.cert);
      await expect(trustingNew('/healthz')).rejects.toThrow(/self-signed/);
      copyFileSync(pair.certFile, settings.certFile);
      copyFileSync(pair.keyFile, settings.keyFile);
      await eventually('the new certificate', () => trustingNew('/healthz'), 20_000);
    } finally {
      await guard.stop();
    }
  });

  test('does not start with a bad certificate, or for an unknown cluster', async () => {
    const { settings } = await prepareGuard();
    const start = (change) => startGuard(configWith({ ...settings, ...change }), log);
    await expect(start({ keyFile: pair.keyFile })).rejects.toThrow(
      /not a PEM certificate and its key/,
    );
    await expect(start({ keyFile: `${pair.keyFile}.absent` })).rejects.toThrow(
      /^guard.keyFile: .* cannot be read/,
    );
    writeFileSync(settings.certFile, '');
    await expect(start({})).rejects.toThrow(/^guard.certFile: .* empty/);
    expect(() => start({ cluster: 'other' })).toThrow(/other is not under clusters/);
  });
});
