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

  review: async (findings, { aws, context }) =>
    withClusterRules(findings, context).map((it) => ({
      ...it,
      memo: { ...it.memo, place: placeOf(aws) },
    })),

  async obstacle({ phase }, session) {
    const { clusterName, scope } = session.context;
    const mustBeGone = session.managed && scope.wholeCluster && phase === 'leftovers';
    const exists = mustBeGone && (await readCluster(session, clusterName));
    return exists ? `The cluster ${clusterName} still exists.` : undefined;
  },

  nearMatches: (inventory, { aws, context }) => awsListing(inventory, context, aws.account),
};

const placeOf = ({ account }: Aws) => `${account.accountId} ${account.region}`;

/** In the wrong region or account every id is absent, so what was seen earlier must be here. */
function checkSamePlace(aws: Aws, { remembered }: CloudScope): void {
  for (const { resource, memo } of remembered) {
    // A finding of 0.1.0 has no memo of its place, but its ARN may show it.
    const [scheme, , , region, accountId] = resource.uid.split(':');
    const place = memo?.place ?? (scheme === 'arn' ? `${accountId} ${region}` : undefined);
    if (!place || resource.account !== aws.name || place === placeOf(aws)) continue;
    throw new Refused(
      `${describe(resource)} was found in ${place}, but the account ${aws.name} is now ${placeOf(aws)}`,
    );
  }
}
