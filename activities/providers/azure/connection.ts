// One SDK pipeline for each account: sign-in, retries, time-outs and a bound on calls in flight.
import type { ContainerServiceContext } from '@azure/arm-containerservice/api';
import pLimit from 'p-limit';
import type { AzureAccount } from '../../../model/config/azure.ts';
import { azureCredential, tlsOptions } from './credential.ts';

const CALLS_IN_FLIGHT = 8;
const CALL_TIMEOUT_MS = 60_000;

type Policy = Parameters<ContainerServiceContext['pipeline']['addPolicy']>[0];

const connections = new Map<string, Promise<ContainerServiceContext>>();

export function endpointOf({ endpoint = 'https://management.azure.com' }: AzureAccount): string {
  return new URL(endpoint).origin;
}

export function connect(account: AzureAccount): Promise<ContainerServiceContext> {
  const key = JSON.stringify(account);
  let connection = connections.get(key);
  if (!connection) {
    connection = open(account);
    connections.set(key, connection);
    connection.catch(() => connections.delete(key));
  }
  return connection;
}

async function open(account: AzureAccount): Promise<ContainerServiceContext> {
  const { createContainerService } = await import('@azure/arm-containerservice/api');
  const endpoint = endpointOf(account);
  const client = createContainerService(azureCredential(account), account.subscriptionId, {
    endpoint,
    credentials: { scopes: [`${endpoint}/.default`] },
    tlsOptions: await tlsOptions(account),
    retryOptions: { maxRetries: 5, retryDelayInMs: 250, maxRetryDelayInMs: 8000 },
    userAgentOptions: { userAgentPrefix: 'unwind' },
  });
  client.pipeline.addPolicy(eachTry(endpoint), { afterPhase: 'Retry' });
  return client;
}

/** It runs inside the retry loop, so a call that is backing off holds no slot. */
function eachTry(endpoint: string): Policy {
  const limit = pLimit(CALLS_IN_FLIGHT);
  return {
    name: 'unwindEachTry',
    sendRequest: (request, next) =>
      limit(async () => {
        // Links to pages and operations come from replies and memos. The token follows none of them out.
        const { origin } = new URL(request.url);
        if (origin !== endpoint)
          throw new Error(`A link leads away from ${endpoint}, to ${origin}`);

        const timeout = AbortSignal.timeout(CALL_TIMEOUT_MS);
        const caller = request.abortSignal as AbortSignal | undefined;
        const abortSignal = AbortSignal.any(caller ? [caller, timeout] : [timeout]);
        try {
          const response = await next({ ...request, abortSignal });
          // The SDK tries a throttled call again only when it is told how long to wait.
          if (response.status === 429 && !response.headers.has('retry-after')) {
            response.headers.set('retry-after', '1');
          }
          return response;
        } catch (cause) {
          if (!timeout.aborted) throw cause;
          throw new Error(`${endpoint} gave no answer in ${CALL_TIMEOUT_MS / 1000}s`, { cause });
        }
      }),
  };
}
