// A cluster's share of a subscription, for one reconcile. Each listing is read at most once.
import type { CloudScope } from '../../../model/cloud/findings.ts';
import type { CloudSettings } from '../../../model/config/clusters.ts';
import { BadInput } from '../../../model/errors.ts';
import { aksId, getCluster, type AksName } from './aks.ts';
import { API, type Arm } from './arm.ts';
import {
  groupIn,
  isArmName,
  isWithin,
  same,
  uniqueById,
  type ArmResource,
  type Lock,
} from './ownership/arm.ts';
import type { AksCluster } from './ownership/group-contents.ts';
import type { AzureRuleContext } from './ownership/scope.ts';

export interface AzureSession {
  arm: Arm;
  settings: CloudSettings;
  context: AzureRuleContext;
  cluster?: AksCluster;
  group?: ArmResource;
  /** Everything of a type in the node resource group and in `groups`, and those of `ids` that exist. */
  all<T extends ArmResource>(type: string, version: string, also?: Elsewhere): Promise<T[]>;
}

interface Elsewhere {
  groups?: string[];
  ids?: (string | undefined)[];
}

export function aksName({ resourceGroup, clusterName, account }: CloudSettings): AksName {
  if (!resourceGroup || !isArmName(resourceGroup)) {
    throw new BadInput(
      `cloud.resourceGroup must name a resource group for cluster ${clusterName} in Azure account ${account}`,
    );
  }
  if (!isArmName(clusterName)) throw new BadInput(`${clusterName} is no name for an Azure cluster`);
  return { resourceGroup, name: clusterName };
}

export function listGroups(arm: Arm): Promise<ArmResource[]> {
  return arm.list(`${arm.subscription}/resourcegroups`, API.resources);
}

async function locate(arm: Arm, settings: CloudSettings) {
  const at = aksName(settings);
  const readGroup = (name: string) => arm.get<ArmResource>(arm.group(name), API.resources);
  if (settings.managed !== 'aks') {
    const group = await readGroup(at.resourceGroup);
    if (!group) throw new Error(`Resource group ${at.resourceGroup} does not exist`);
    return { group };
  }
  const cluster = await getCluster(arm, at);
  if (cluster)
    return { cluster, group: cluster.nodeGroup ? await readGroup(cluster.nodeGroup) : undefined };
  // Its name can be anything, but a node resource group refers to its cluster.
  const groups = await listGroups(arm);
  return { group: groups.find(({ managedBy }) => same(managedBy, aksId(arm, at))) };
}

export async function openSession(
  arm: Arm,
  settings: CloudSettings,
  scope: CloudScope,
): Promise<AzureSession> {
  await arm.verify();
  const { cluster, group } = await locate(arm, settings);
  const { clusterName, managed } = settings;
  const context = {
    account: arm.accountName,
    clusterName,
    group: group?.id,
    aks: managed === 'aks',
    subscription: arm.subscription,
    allowDelete: settings.allowDelete,
    scope,
  };

  const reads = new Map<string, Promise<unknown>>();
  function once<T>(key: string, read: () => Promise<T>): Promise<T> {
    if (!reads.has(key.toLowerCase())) reads.set(key.toLowerCase(), read());
    return reads.get(key.toLowerCase()) as Promise<T>;
  }

  async function all<T extends ArmResource>(type: string, version: string, also: Elsewhere = {}) {
    const groups = [...(group ? [group.name] : []), ...(also.groups ?? []).filter(isArmName)];
    const lists = groups.map((name) => `${arm.group(name)}/providers/${type}`);
    // Ids come from objects in the cluster, so each must be exactly one resource of this type.
    const ids = (also.ids ?? [])
      .filter((id) => id !== undefined)
      .filter((id) => {
        const name = id.split('/').at(-1) ?? '';
        const parent = groupIn(id) ?? '';
        const exact = same(id, `${arm.group(parent)}/providers/${type}/${name}`);
        return exact && [parent, name].every(isArmName) && !lists.some((one) => isWithin(id, one));
      });
    const found = await Promise.all([
      ...lists.map((path) => once(path, () => arm.list<T>(path, version))),
      ...ids.map((id) => once(id, async () => [await arm.get<T>(id, version)])),
    ]);
    return uniqueById(found.flat().filter((one) => one !== undefined));
  }
  return { arm, settings, context, cluster, group, all };
}

/** The subscription's listing, and each group's own in case that one leaves any out. */
export async function listLocks(arm: Arm, ids: (string | undefined)[]): Promise<Lock[]> {
  const groups = new Set(ids.flatMap((id) => groupIn(id ?? '')?.toLowerCase() ?? []));
  const scopes = [arm.subscription, ...[...groups].map(arm.group)];
  const lists = scopes.map((scope) =>
    arm.list<Lock>(`${scope}/providers/Microsoft.Authorization/locks`, API.locks),
  );
  return uniqueById((await Promise.all(lists)).flat());
}
