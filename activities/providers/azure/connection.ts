// One SDK pipeline for each account: sign-in, retries, time-outs and a bound on calls in flight.
import type { ContainerServiceContext } from '@azure/arm-containerservice/api';
import type { TokenCredential } from '@azure/identity';
import { withinBudget } from '../budget.ts';
import { AccountRequests } from '../requests.ts';
import { azureCredential, tlsOptions } from './credential.ts';
import type { AzureAccount } from './settings.ts';

type Policy = Parameters<ContainerServiceContext['pipeline']['addPolicy']>[0];

/** Resource Manager refills 25 reads a second, and Azure DNS allows each listing 60 times a minute. */
const SUBSCRIPTION_RATE = { requests: 200, perMs: 10_000 };
const ZONE_RATE = { requests: 25, perMs: 30_000 };

const connections = new Map<string, Promise<ContainerServiceContext>>();

export function endpointOf({ endpoint = 'https://management.azure.com' }: AzureAccount): string {
  return new URL(endpoint).origin;
}

export function connect(name: string, account: AzureAccount): Promise<ContainerServiceContext> {
  const key = JSON.stringify([name, account]);
  let connection = connections.get(key);
  if (!connection) {
    connection = open(name, account);
    connections.set(key, connection);
    connection.catch(() => connections.delete(key));
  }
  return connection;
}

async function open(name: string, account: AzureAccount): Promise<ContainerServiceContext> {
  const { createContainerService } = await import('@azure/arm-containerservice/api');
  const endpoint = endpointOf(account);
  const client = createContainerService(boundedCredential(name, account), account.subscriptionId, {
    endpoint,
    credentials: { scopes: [`${endpoint}/.default`] },
    tlsOptions: await tlsOptions(account),
    retryOptions: { maxRetries: 5, retryDelayInMs: 250, maxRetryDelayInMs: 8000 },
    userAgentOptions: { userAgentPrefix: 'unwind' },
  });
  client.pipeline.addPolicy(eachTry(new AccountRequests(name), account), { afterPhase: 'Retry' });
  return client;
}

/** Signing in has its own bound, so that a call never waits for a place that it holds itself. */
export function boundedCredential(name: string, account: AzureAccount): TokenCredential {
  const [credential, requests] = [azureCredential(account), new AccountRequests(name)];
  return {
    getToken: (scopes, options) =>
      requests.send(
        'Microsoft Entra ID',
        options?.abortSignal as AbortSignal | undefined,
        (abortSignal) => credential.getToken(scopes, { ...options, abortSignal }),
      ),
  };
}

/** It runs inside the retry loop, so a call that is backing off holds no slot. */
function eachTry(requests: AccountRequests, account: AzureAccount): Policy {
  const [endpoint, scale] = [endpointOf(account), account.budgetScale];
  return {
    name: 'unwindEachTry',
    async sendRequest(request, next) {
      // Links to pages and operations come from replies and memos. The token follows none of them out.
      const { origin, pathname } = new URL(request.url);
      if (origin !== endpoint) throw new Error(`A link leads away from ${endpoint}, to ${origin}`);

      const caller = request.abortSignal as AbortSignal | undefined;
      const path = pathname.toLowerCase();
      const send = () =>
        withinBudget(
          { ...SUBSCRIPTION_RATE, key: `${origin} ${path.split('/')[2]}`, scale },
          caller,
          () =>
            requests.send('Azure Resource Manager', caller, (abortSignal) =>
              next({ ...request, abortSignal }),
            ),
        );
      const response = await (/\/(dnszones|recordsets)$/.test(path)
        ? withinBudget({ ...ZONE_RATE, key: origin + path, scale }, caller, send)
        : send());
      // The SDK tries a throttled call again only when it is told how long to wait.
      if (response.status === 429 && !response.headers.has('retry-after')) {
        response.headers.set('retry-after', '1');
      }
      return response;
    },
  };
}
