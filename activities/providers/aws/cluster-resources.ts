import type { CloudScope } from '../../../model/cloud/findings.ts';
import { Refused } from '../../../model/errors.ts';
import { describe } from '../../../model/resource.ts';
import type { CloudResources } from '../resource-type.ts';
import { verifiedCall } from './call.ts';
import type { Aws } from './connection.ts';
import { rememberedVpc, withClusterRules } from './ownership/cluster-wide.ts';
import type { AwsInventory } from './ownership/inventory.ts';
import { awsListing } from './ownership/near-matches.ts';
import type { AwsSession } from './resource-type.ts';
import { readCluster, replacement } from './resources/cluster.ts';
import type { AwsCloudSettings } from './settings.ts';

/** What all of AWS's resource types share. */
export const clusterResources: Omit<CloudResources<Aws, AwsSession, AwsInventory>, 'types'> = {
  async open(aws, settings: AwsCloudSettings, scope, signal) {
    const { clusterName, allowDelete, managed } = settings;
    checkSamePlace(aws, scope);
    const call = await verifiedCall(aws, signal);
    const cluster = managed ? await readCluster(call, clusterName) : undefined;
    const vpcId = cluster?.vpcId ?? settings.vpcId ?? rememberedVpc(scope);
    const context = { account: aws.name, clusterName, vpcId, allowDelete, scope };
    return { ...call, context, cluster, managed: managed !== undefined };
  },

  withSignal: async (session, signal) => ({
    ...session,
    ...(await verifiedCall(session.aws, signal)),
  }),

  replacement: ({ cluster, context }) => replacement(cluster, context),

  review: async (findings, { context }) => withClusterRules(findings, context),

  async obstacle({ phase }, session) {
    const { clusterName, scope } = session.context;
    const mustBeGone = session.managed && scope.wholeCluster && phase === 'leftovers';
    const exists = mustBeGone && (await readCluster(session, clusterName));
    return exists ? `The cluster ${clusterName} still exists.` : undefined;
  },

  nearMatches: (inventory, { aws, context }) => awsListing(inventory, context, aws.account),
};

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
