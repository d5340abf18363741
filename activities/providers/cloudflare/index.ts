import type { Provider } from '../provider.ts';
import { CloudflareApi } from './api.ts';
import { cloudflareDns } from './dns.ts';
import { CloudflareAccount } from './settings.ts';
import { examineToken, GRANT, someZones } from './token.ts';

export const cloudflare: Provider<CloudflareAccount, CloudflareApi> = {
  id: 'cloudflare',
  settings: { account: CloudflareAccount },
  connect: async (name, account) => new CloudflareApi(name, account),
  async verify(api, signal) {
    await someZones(api, signal);
  },
  dns: { open: cloudflareDns },
  checks: [{ name: 'token', fix: `Grant ${GRANT}.`, run: examineToken }],
  doctor: {
    describe: () => "Cloudflare's API",
    credentials:
      "Set the account's token to an API token that is active. A Global API Key does not work.",
    policy: GRANT,
    writes: 'deleting and restoring DNS records',
  },
};
