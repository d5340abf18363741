import { refuse } from '../../../../model/cloud/decision.ts';
import type { CloudFinding } from '../../../../model/cloud/findings.ts';
import { recall } from '../../../../model/cloud/scope.ts';
import { clusterResource } from '../resources/cluster.ts';
import type { AksCluster } from './group-contents.ts';
import type { AzureRuleContext } from './scope.ts';

/** In the memo of a finding that was made when there was no cluster. */
const NO_CLUSTER = 'gone';

/**
 * A cluster made again under the same name gets a node resource group of the same name too. Once
 * that has happened, nothing that a listing finds is this teardown's.
 */
export function replacement(
  context: AzureRuleContext,
  cluster?: AksCluster,
): CloudFinding | undefined {
  if (!cluster) return undefined;
  const resource = clusterResource(context, cluster);
  const replaced = context.scope.remembered.some(
    ({ resource: { system, kind, uid }, memo }) =>
      system === 'azure' &&
      ((kind === 'Cluster' && uid !== resource.uid) ||
        (memo?.cluster ?? cluster.identity) !== cluster.identity),
  );
  if (!replaced) return undefined;
  const reason = 'This is another cluster, made under the same name after planning.';
  return { resource, ...refuse(reason), owners: [], after: [] };
}

/** Notes which cluster a finding was made under, and carries forward a deletion under way. */
export function stamped(
  context: AzureRuleContext,
  finding: CloudFinding,
  cluster?: AksCluster,
): CloudFinding {
  const before = recall(context.scope, finding.resource.uid);
  const under = context.aks && { cluster: cluster?.identity ?? NO_CLUSTER };
  return { ...finding, memo: { ...before?.memo, ...finding.memo, ...under } };
}
