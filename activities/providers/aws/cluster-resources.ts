import { awsListing } from './ownership/near-matches.ts';
import { emptyInventory, type AwsInventory } from './ownership/inventory.ts';
import { judgeAws } from './ownership/cluster-wide.ts';
import type { CloudScope } from '../../../model/cloud/findings.ts';
import type { CloudSettings } from '../../../model/config/clusters.ts';
import { BadInput, Refused } from '../../../model/errors.ts';
import { describe } from '../../../model/resource.ts';
import type { CloudProvider } from '../provider.ts';
import { openSession, type Aws } from './connection.ts';
import { managedCluster } from './managed-cluster.ts';
import { RESOURCE_TYPES } from './registry.ts';
import { readCluster } from './resources/cluster.ts';

export function awsProvider(aws: Aws, settings: CloudSettings): CloudProvider {
  const { clusterName, vpcId, allowDelete } = settings;
  if (settings.managed === 'aks') {
    throw new BadInput(`cloud.managed is aks, but the account ${aws.name} is on AWS`);
  }
  const managed = settings.managed === 'eks';
  return {
    managed: managed ? managedCluster(aws, settings) : undefined,
    async survey(scope, signal) {
      checkSamePlace(aws, scope);
      const context = { account: aws.name, clusterName, vpcId, allowDelete, scope };
      const call = await openSession(aws, signal);
      const cluster = managed ? await readCluster(call, clusterName) : undefined;
      const session = { ...call, context, cluster };
      const parts = await Promise.all(RESOURCE_TYPES.map(async (type) => type.find?.(session)));
      const inventory: AwsInventory = Object.assign(emptyInventory(), ...parts);
      const findings = judgeAws(inventory, context);
      return {
        findings,
        listings: [awsListing(inventory, context, aws.account)],
        async exists(resource) {
          const type = RESOURCE_TYPES.find(({ kind }) => kind === resource.kind);
          return resource.account === aws.name ? type?.exists(resource, session) : undefined;
        },
        async carryOut({ resource }, attemptSignal) {
          const finding = findings.find((it) => it.resource.uid === resource.uid);
          const type = RESOURCE_TYPES.find(({ kind }) => kind === resource.kind);
          if (!type || (finding?.decision !== 'delete' && finding?.decision !== 'edit')) {
            throw new Error(`${describe(resource)} is not to be changed, going by this survey`);
          }
          const attempt = { ...session, ...(await openSession(aws, attemptSignal)), inventory };
          if (
            managed &&
            finding.phase === 'leftovers' &&
            (await readCluster(attempt, clusterName))
          ) {
            return { waiting: `The cluster ${clusterName} still exists.` };
          }
          return type.carryOut(finding, attempt);
        },
      };
    },
  };
}

/** In the wrong region or account everything looks gone, so what was seen earlier must be here. */
function checkSamePlace({ name, account }: Aws, { remembered }: CloudScope): void {
  for (const { resource } of remembered) {
    const [scheme, , , region, accountId] = resource.uid.split(':');
    if (scheme !== 'arn' || resource.account !== name) continue;
    if (region !== account.region || accountId !== account.accountId) {
      throw new Refused(
        `${describe(resource)} was found in ${accountId} ${region}, but the account ${name} is now ${account.accountId} ${account.region}`,
      );
    }
  }
}
