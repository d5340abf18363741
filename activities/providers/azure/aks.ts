import type { ManagedCluster } from '@azure/arm-containerservice';
import type { Arm, Reply } from './arm.ts';
import { connect } from './connection.ts';
import { ArmError, isNotFound, type ErrorDetail } from './errors.ts';
import { same } from './ownership/arm.ts';
import type { AksCluster } from './ownership/group-contents.ts';

/** An AKS cluster's place in a subscription. */
export interface AksName {
  resourceGroup: string;
  name: string;
}

type Sdk = typeof import('@azure/arm-containerservice/api/managedClusters');
type Client = Awaited<ReturnType<typeof connect>>;

/** The SDK's errors hold the request and its token, so only what Azure said is passed on. */
async function call<T>(arm: Arm, what: string, act: (sdk: Sdk, client: Client) => Promise<T>) {
  // oxlint-disable-next-line no-restricted-imports -- the SDK's api folder, not ours
  const sdk = await import('@azure/arm-containerservice/api/managedClusters');
  try {
    return await act(sdk, await connect(arm.accountName, arm.account));
  } catch (error) {
    const { statusCode, code, message, details } = error as ErrorDetail & { statusCode?: number };
    if (!statusCode) throw error;
    const said = (details as { error?: ErrorDetail } | undefined)?.error;
    throw new ArmError(what, statusCode, said ?? { code, message });
  }
}

export function aksId(arm: Arm, { resourceGroup, name }: AksName): string {
  return `${arm.group(resourceGroup)}/providers/Microsoft.ContainerService/managedClusters/${name}`;
}

export async function getCluster(arm: Arm, at: AksName): Promise<AksCluster | undefined> {
  try {
    const found = await call(arm, `Reading AKS cluster ${at.name}`, (sdk, client) =>
      sdk.get(client, at.resourceGroup, at.name, { abortSignal: arm.signal }),
    );
    return toAksCluster(aksId(arm, at), found);
  } catch (error) {
    if (isNotFound(error)) return undefined;
    throw error;
  }
}

export function listClusters(arm: Arm): Promise<ManagedCluster[]> {
  return call(arm, 'Listing AKS clusters', (sdk, client) =>
    Array.fromAsync(sdk.list(client, { abortSignal: arm.signal })),
  );
}

/** Sends the delete and no more: the reply's headers say where to ask after it. */
export function deleteCluster(arm: Arm, at: AksName, ifMatch?: string): Promise<Reply> {
  return call(arm, `Deleting AKS cluster ${at.name}`, async (sdk, client) => {
    let reply: Reply = { status: 202, headers: {}, body: undefined };
    const poller = sdk.$delete(client, at.resourceGroup, at.name, {
      ifMatch,
      abortSignal: arm.signal,
      onResponse: ({ status, headers }) => {
        reply = { status, headers: headers.toJSON(), body: undefined };
      },
    });
    await poller.submitted();
    return reply;
  });
}

export async function userKubeconfig(arm: Arm, at: AksName): Promise<string> {
  const { kubeconfigs } = await call(arm, `Getting credentials for ${at.name}`, (sdk, client) =>
    sdk.listClusterUserCredentials(client, at.resourceGroup, at.name, { abortSignal: arm.signal }),
  );
  return Buffer.from(kubeconfigs?.[0]?.value ?? []).toString();
}

function toAksCluster(id: string, cluster: ManagedCluster): AksCluster {
  const createdAt = cluster.systemData?.createdAt?.toISOString();
  const identity = cluster.resourceUID ?? createdAt;
  if (!identity) throw new Error(`Azure gave neither a resourceUID nor a creation time for ${id}`);

  const egress = cluster.networkProfile?.loadBalancerProfile;
  const supplied = egress?.outboundIPs?.publicIPs ?? [];
  const madeByAks = [
    ...Object.values(cluster.identityProfile ?? {}).map((one) => one.resourceId),
    ...Object.values(cluster.addonProfiles ?? {}).map((one) => one.identity?.resourceId),
    cluster.ingressProfile?.webAppRouting?.identity?.resourceId,
    ...(egress?.effectiveOutboundIPs ?? [])
      .map((ip) => ip.id)
      .filter((ip) => !supplied.some((one) => same(one.id, ip))),
  ];
  return {
    id: cluster.id ?? id,
    name: cluster.name ?? id,
    identity,
    state: cluster.provisioningState ?? 'Unknown',
    stopped: cluster.powerState?.code === 'Stopped',
    etag: cluster.eTag,
    tags: cluster.tags ?? {},
    createdAt,
    fqdn: cluster.fqdn ?? cluster.privateFqdn,
    nodeGroup: cluster.nodeResourceGroup,
    lockedDown: cluster.nodeResourceGroupProfile?.restrictionLevel === 'ReadOnly',
    madeByAks: madeByAks.filter((one) => one !== undefined),
  };
}
