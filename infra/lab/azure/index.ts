// A loopback HTTPS stand-in for Azure Resource Manager and Entra ID. It runs in the calling process.
import { once } from 'node:events';
import { createServer } from 'node:https';
import type { AddressInfo } from 'node:net';
import { loopbackCertificate } from '../certificate.ts';
import { createFaults } from '../faults.ts';
import { answering } from '../json-api.ts';
import { removeFolder, scratchFolder } from '../process.ts';
import type { World } from './deletes.ts';
import { createOperations } from './operations.ts';
import { route } from './routes.ts';
import { createSeeds } from './seeds.ts';
import { checkToken, LAB_AZURE_ENV, signIn } from './sign-in.ts';
import { createStore, Refusal, SUBSCRIPTION_ID, type Answer, type Call } from './store.ts';
import type { Listings } from './tags.ts';

export type { LabAks } from './seed-aks.ts';
export { LAB_ENTRA_TOKEN } from './sign-in.ts';

export interface AzureCall {
  method: string;
  path: string;
  status: number;
  ifMatch?: string;
}

export type LabAzure = Awaited<ReturnType<typeof startAzure>>;

export async function startAzure() {
  const folder = scratchFolder('azure');
  const { cert, key, certFile } = loopbackCertificate(folder);
  const tuning = { retryAfterSeconds: 0 };
  const origin = () => `https://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const operations = createOperations(origin, tuning);
  const listings: Listings = { stale: [], actions: ['*/read'] };
  const world: World = { store: createStore(), operations, clusters: new Map(), listings };
  const faults = createFaults((_, code, message) => ({ error: { code, message } }));
  const calls: AzureCall[] = [];

  function serve(call: Call): Answer {
    try {
      checkToken(call);
      return route(world, call, origin());
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      return {
        status: error.status,
        body: { error: { code: error.code, message: error.message } },
      };
    }
  }

  async function answer(call: Call): Promise<Answer> {
    const signedIn = signIn(call, origin());
    if (signedIn) return signedIn;
    const given = await faults.around(call, () => serve(call));
    const { method, path, headers } = call;
    calls.push({ method, path, status: given.status, ifMatch: headers['if-match']?.toString() });
    return given;
  }

  const server = createServer({ cert, key }, answering(answer));
  await once(server.listen(0, '127.0.0.1'), 'listening');

  return {
    /** For `accounts` in the config. */
    account: {
      provider: 'azure' as const,
      budgetScale: 100,
      subscriptionId: SUBSCRIPTION_ID,
      credential: 'environment' as const,
      endpoint: origin(),
      authorityHost: origin(),
      caFile: certFile,
    },
    /** For `startUnwind`, or for `process.env` when the product runs in the test's own process. */
    env: LAB_AZURE_ENV,
    seed: createSeeds(world),
    /** The stored JSON itself: changing it changes the resource. */
    get: world.store.get,
    exists: (id: string) => world.store.get(id) !== undefined,
    remove: (id: string) => world.store.remove(id),
    /** Every call to Resource Manager, in order, with the status that it got. */
    calls: () => [...calls],
    /** The same for changes alone, refused ones included. */
    writes: () => calls.filter(({ method }) => ['PUT', 'PATCH', 'DELETE'].includes(method)),
    inject: faults.inject,
    operations,
    tuning,
    listings,
    /** Stores any resource or resource group. */
    put: world.store.put.bind(world.store),
    async stop() {
      server.closeAllConnections();
      await once(server.close(), 'close');
      removeFolder(folder);
    },
  };
}
