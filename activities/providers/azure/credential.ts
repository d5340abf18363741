import { readFile } from 'node:fs/promises';
import type { TokenCredential } from '@azure/identity';
import { BadInput, messageOf } from '../../../model/errors.ts';
import type { AzureAccount } from './settings.ts';

export async function tlsOptions({ caFile }: AzureAccount): Promise<{ ca: string } | undefined> {
  if (!caFile) return undefined;
  const ca = await readFile(caFile, 'utf8').catch((cause: unknown) => {
    throw new BadInput(`The Azure account's caFile cannot be read: ${messageOf(cause)}`, { cause });
  });
  // Node would take an empty value as none, and trust the system's certificates instead.
  if (!ca.trim()) throw new BadInput(`The Azure account's caFile, ${caFile}, is empty.`);
  return { ca };
}

async function signIn(account: AzureAccount): Promise<TokenCredential> {
  const identity = await import('@azure/identity');
  const { authorityHost } = account;
  const options = {
    ...(authorityHost && { authorityHost, disableInstanceDiscovery: true }),
    tlsOptions: await tlsOptions(account),
  };
  switch (account.credential ?? 'default') {
    case 'environment':
      return new identity.EnvironmentCredential(options);
    case 'workload-identity':
      return new identity.WorkloadIdentityCredential(options);
    case 'managed-identity':
      return new identity.ManagedIdentityCredential({ clientId: process.env.AZURE_CLIENT_ID });
    case 'azure-cli':
      return new identity.AzureCliCredential();
    case 'default':
      return new identity.DefaultAzureCredential(options);
  }
}

/** Signs in as the account's `credential` says. The SDK is loaded when a token is first wanted. */
export function azureCredential(account: AzureAccount): TokenCredential {
  let credential: TokenCredential | undefined;
  return {
    async getToken(scopes, options) {
      credential ??= await signIn(account);
      return credential.getToken(scopes, options);
    },
  };
}
