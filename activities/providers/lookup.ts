// Questions that any of the providers may be able to answer.
import { PROVIDERS } from './index.ts';
import type { ManagedClusterStatus, Provider } from './provider.ts';
import type { Permission } from './resource-type.ts';

/** Whether a cloud gives out this host name, and so may give it to someone else. */
export function isCloudHostname(address: string): boolean {
  return PROVIDERS.some(({ resources }) =>
    resources?.types.some(({ hostnames }) => hostnames?.test(address)),
  );
}

/** Whether the URL shows that it is another managed cluster's API server. */
export function isOtherServer(server: string, status: ManagedClusterStatus): boolean {
  return PROVIDERS.some(({ managedClusters }) => managedClusters?.isOtherServer?.(server, status));
}

export function permissionsOf(provider: Provider): Permission[] {
  const { resources, dns, managedClusters, tagged } = provider;
  return [provider, ...(resources?.types ?? []), dns, managedClusters, tagged].flatMap(
    (part) => part?.permissions ?? [],
  );
}
