// The lab's AWS: moto, behind a proxy that refuses what AWS refuses.
import { LAB_ACCOUNT, LAB_AWS_ENV, emptyMoto } from '../moto.ts';
import { authenticator, AUTHENTICATOR_PATH } from './authenticator.ts';
import { labClients } from './clients.ts';
import { compute } from './compute.ts';
import { controllers } from './controllers.ts';
import { createNetwork } from './network.ts';
import { eksCapabilities } from './capabilities.ts';
import { hidingManagedResources } from './hidden.ts';
import { startProxy } from './proxy.ts';
import { strictEks, type EksExtras } from './strict-eks.ts';
import { strictNetwork } from './strict-network.ts';
import { strictRoute53 } from './strict-route53.ts';
import { staleTags } from './stale-tags.ts';
import { createZone } from './zone.ts';

export { seeded, type Seeded, type Thing } from './things.ts';

export type LabAws = Awaited<ReturnType<typeof startAws>>;
export type LabSite = Awaited<ReturnType<LabAws['site']>>;

export async function startAws() {
  const moto = await emptyMoto();
  // Seeding and checking go straight to moto, so the proxy sees the product's calls alone.
  const clients = labClients(moto.endpoint);
  const extras = new Map<string, EksExtras>();
  const tagging = staleTags();
  const proxy = await startProxy(moto.endpoint, [
    authenticator,
    hidingManagedResources,
    strictNetwork(clients),
    strictRoute53(moto.endpoint),
    eksCapabilities(extras),
    strictEks(clients, extras),
    tagging.guard,
  ]);
  const { endpoint, calls, inject } = proxy;

  return {
    endpoint,
    motoEndpoint: moto.endpoint,
    /** An entry for `accounts` in the config. */
    account: { provider: 'aws' as const, ...LAB_ACCOUNT, endpoint, budgetScale: 100 },
    env: LAB_AWS_ENV,
    clients,
    inject,
    /** Has the tagging API go on listing this ARN, whatever becomes of the resource. */
    staleTag: tagging.add,
    /** Every call that no fault stopped, in the order answered. */
    calls,
    /** Those that would change something, the refused ones included. */
    writes: () =>
      calls.filter(({ action }) => !/^(Describe|List|Get|Assume|POST \/lab)/.test(action)),
    /** For `startCluster`, so that it accepts EKS tokens for this name, as the user `unwind`. */
    tokenWebhook: (clusterName: string) => endpoint + AUTHENTICATOR_PATH + clusterName,

    /** One cluster's VPC and zone, with helpers that fill them as its controllers would. */
    async site(clusterName: string, { account = 'dev', zone = `${clusterName}.example.com` } = {}) {
      const network = await createNetwork(clients);
      const hostedZone = await createZone(clients, zone, clusterName);
      return {
        /** The cluster's `cloud` and `dns` in the config. */
        settings: {
          cloud: { account, clusterName, vpcId: network.vpcId },
          dns: { account, ownerId: clusterName, zones: [zone] },
        },
        network,
        zone: hostedZone,
        ...controllers(clusterName, network, hostedZone),
        ...compute(clusterName, clients, network, extras),
      };
    },

    async stop() {
      for (const client of Object.values(clients)) client.destroy();
      await Promise.all([proxy.stop(), moto.stop()]);
    },
  };
}
