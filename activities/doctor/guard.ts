// A guard that the API server does not ask, or does not trust, fails open and so in silence.
import { X509Certificate } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import type { GuardSettings } from '../../model/config/guard.ts';
import { failed, ok, warning, type Finding } from '../../model/doctor.ts';
import { describe } from '../../model/resource.ts';
import { webhooksOf, type Webhook } from '../../model/kubernetes/webhooks.ts';
import type { KubeApi } from '../kubernetes/api.ts';
import { discover } from '../kubernetes/discovery.ts';
import { list } from '../kubernetes/read.ts';
import type { Examination } from './examination.ts';

const FIX = 'Check guard.certFile, and allow list on validatingwebhookconfigurations.';
const PEM = /-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g;

export async function examineGuard(
  exam: Examination,
  { certFile }: GuardSettings,
  connect: (signal: AbortSignal) => Promise<KubeApi>,
): Promise<void> {
  await exam.check('guard', FIX, async (signal) => {
    const api = await connect(signal);
    const { kinds } = await discover(api);
    const kind = kinds.find((each) => each.kind === 'ValidatingWebhookConfiguration');
    const configurations = kind ? await list(api, kind, { full: true }) : [];
    return guardFinding(await readFile(certFile, 'utf8'), configurations.flatMap(webhooksOf));
  });
}

/** Whoever registers the guard chooses its name and address, so it is known by its certificate. */
export function guardFinding(pem: string, webhooks: Webhook[], now = Date.now()): Finding {
  const chain = certificatesIn(pem);
  const [own] = chain;
  if (!own) return failed('guard.certFile holds no PEM certificate.', FIX);
  if (own.validToDate.getTime() < now)
    return failed(`Its certificate expired on ${own.validTo}.`, 'Replace guard.certFile.');
  const webhook = webhooks.find(({ clientConfig: { url, service, caBundle = '' } }) => {
    const trusts = (authority: X509Certificate) =>
      chain.some((each) => each.raw.equals(authority.raw) || each.verify(authority.publicKey));
    return (
      (url ?? service?.path)?.endsWith('/validate') && certificatesIn(atob(caBundle)).some(trusts)
    );
  });
  if (!webhook) {
    return warning(
      'No webhook for /validate has a caBundle that trusts its certificate, so it may never be asked.',
      'Register it with a ValidatingWebhookConfiguration, as docs/guard.md shows.',
    );
  }
  const where = describe(webhook.configuration);
  return webhook.failurePolicy === 'Ignore'
    ? ok(`${where} trusts its certificate, which is valid until ${own.validTo}.`)
    : warning(
        `${where} blocks deletions whenever the guard is down.`,
        'Set its failurePolicy to Ignore.',
      );
}

function certificatesIn(pem: string): X509Certificate[] {
  return pem.match(PEM)?.map((each) => new X509Certificate(each)) ?? [];
}
