import { failure, startCloudflare, type LabCloudflare } from '../cloudflare/index.ts';
import type { Fault } from '../code-host.ts';
import type { ArmedFault, DnsFixture, ProviderFixture } from './fixture.ts';
import { HTTP_EFFECTS } from './http-faults.ts';

export async function cloudflareFixture(): Promise<ProviderFixture> {
  const cloudflare = await startCloudflare();
  // The limit grows with the account's budget, so that exceeding the budget is still refused.
  cloudflare.rateLimit.perMs /= cloudflare.account.budgetScale;

  /** It hits the nth such call from now. */
  function arm(fault: Omit<Fault, 'path'>, nth = 1): ArmedFault {
    let hits = 0;
    const earlier = nth > 1 ? [{ method: fault.method, times: nth - 1 }] : [];
    const lifts = [...earlier, { ...fault, times: 1, before: () => hits++ }].map((each) =>
      cloudflare.inject({ ...each, path: /./ }),
    );
    return { hits: () => hits, remove: () => lifts.forEach((lift) => lift()) };
  }
  return {
    account: cloudflare.account,
    env: {},
    dns: async (clusterName) => dns(cloudflare, clusterName),
    denyRead: (nth) => arm({ method: 'GET', ...failure(403, 10_000, 'Authentication error') }, nth),
    failWrite: (fault) =>
      arm({ method: 'POST', headers: { 'retry-after': '0' }, ...HTTP_EFFECTS[fault] }),
    stop: () => cloudflare.stop(),
  };
}

function dns(cloudflare: LabCloudflare, ownerId: string): DnsFixture {
  const zone = cloudflare.zone(`${ownerId}.cloudflare.example.com`, ownerId);
  return {
    settings: { ownerId, zones: [zone.name] },
    zone: zone.name,
    async publish(host, address, resource) {
      const things = zone.publish(host, address, resource);
      return {
        things,
        async replace() {
          for (const thing of things) thing.remove();
          return zone.publish(host, '198.51.100.99', resource, { ownerId: 'another' });
        },
      };
    },
  };
}
