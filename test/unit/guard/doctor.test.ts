import { guardFinding } from '../../../activities/doctor/guard.ts';
import { loopbackCertificate } from '../../../infra/lab/certificate.ts';
import { manifest } from '../../../infra/lab/manifests.ts';
import { scratchFolder } from '../../../infra/lab/process.ts';
import { objectOf } from '../../support/planning.ts';

const [own, other] = [1, 2].map(() => loopbackCertificate(scratchFolder('guard')).cert);
const configuration = objectOf(
  manifest('admissionregistration.k8s.io/v1', 'ValidatingWebhookConfiguration', 'mine'),
);
const webhook = (authority, failurePolicy = 'Ignore', path = '/validate') => ({
  configuration,
  failurePolicy,
  clientConfig: { service: { path }, caBundle: btoa(authority) },
});

test.each([
  [
    'its registration',
    [webhook(other), webhook(other + own)],
    /^ok: ValidatingWebhookConfiguration mine/,
  ],
  ['another authority', [webhook(other)], /^warning: No webhook/],
  ['another path', [webhook(own, 'Ignore', '/policy')], /^warning: No webhook/],
  ['a registration that fails closed', [webhook(own, 'Fail')], /^warning: .* blocks deletions/],
])('the doctor recognises %s', (_what, webhooks, expected) => {
  const { status, detail } = guardFinding(own, webhooks);
  expect(`${status}: ${detail}`).toMatch(expected);
});

test('the doctor fails a certificate that has expired, or is none', () => {
  expect(guardFinding(own, [webhook(own)], Infinity).detail).toMatch(/expired/);
  expect(guardFinding('text', []).status).toBe('failed');
});
