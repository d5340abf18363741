// An AKS cluster, and the node resource group that should go with it.
import { same, type ArmResource } from '../ownership/arm.ts';
import { hasOwnListing } from '../ownership/group-contents.ts';
import { groupGoes, inGroup } from '../ownership/scope.ts';
import { clusterResource, wholeClusterFindings } from '../ownership/whole-cluster.ts';
import type { CloudFinding } from '../../../../model/cloud/findings.ts';
import { Refused } from '../../../../model/errors.ts';
import { deleteCluster, getCluster } from '../aks.ts';
import { API } from '../arm.ts';
import { aksName, listLocks, type AzureSession } from '../session.ts';
import { begin, follow, removing } from '../operations.ts';
import { readDisks } from './disk.ts';
import { CHANGED, type AzureAttempt, type AzureResourceType } from '../resource-type.ts';
import { readNetwork } from './public-ip.ts';

export const cluster: AzureResourceType = {
  names: ['Cluster', 'ResourceGroup'],

  async find(session, found) {
    if (!groupGoes(session.context)) return found;
    const { arm, context, group } = session;
    const [listed, { ips, balancers }, disks, locks] = await Promise.all([
      group
        ? arm.list<ArmResource>(`${group.id}/resources`, API.resources, '&$expand=createdTime')
        : [],
      readNetwork(session),
      readDisks(session),
      listLocks(arm, [session.cluster?.id, group?.id]),
    ]);
    // The group's own listing lags behind each service's, and carries no identities.
    const exact = [...ips, ...balancers, ...disks].filter(({ id }) => inGroup(context, id));
    const contents = [...listed.filter((item) => !hasOwnListing(item)), ...exact];
    const { allowDelete } = session.settings;
    const whole = { cluster: session.cluster, group, contents, ips, locks, allowDelete };
    return wholeClusterFindings(context, whole, found);
  },

  async exists(resource, { arm, settings, context }) {
    const { kind, cloudId = '', uid } = resource;
    if (kind === 'ResourceGroup') return (await arm.get(cloudId, API.resources)) !== undefined;
    const current = await getCluster(arm, aksName(settings));
    return current !== undefined && clusterResource(context, current).uid === uid;
  },

  async remove(finding, attempt) {
    const { arm, session } = attempt;
    if (finding.memo?.operation) return follow(arm, finding, () => stateOf(finding, attempt));

    // Nothing can be undone after this, so everything that allowed it is read once more.
    const again = await attempt.listAgain();
    const now = again.findings.find(({ resource }) => resource.uid === finding.resource.uid);
    const replaced =
      again.session.cluster && again.session.cluster.identity !== finding.memo?.cluster;
    if (replaced) throw new Refused('Another cluster has been made under this name. It stays.');
    const isCluster = finding.resource.kind === 'Cluster';
    if (!(isCluster ? again.session.cluster : again.session.group)) return 'done';
    if (!isCluster && again.session.cluster) return { waiting: 'Its cluster still exists.' };
    if (isDeleting(again.session)) return { waiting: removing(finding) };
    if (now?.decision !== 'delete') return CHANGED;
    if (now.needs && now.needs.cause !== finding.needs?.cause) return CHANGED;

    return begin(finding, () =>
      isCluster
        ? deleteCluster(arm, aksName(session.settings), again.session.cluster?.etag)
        : arm.send('delete', arm.url(finding.resource.cloudId ?? '', API.resources)),
    );
  },
};

function isDeleting(now: Pick<AzureSession, 'cluster' | 'group'>): boolean {
  return same(now.cluster?.state ?? now.group?.properties?.provisioningState, 'Deleting');
}

async function stateOf({ resource, memo }: CloudFinding, { arm, session }: AzureAttempt) {
  if (resource.kind === 'Cluster') {
    const current = await getCluster(arm, aksName(session.settings));
    if (!current || current.identity !== memo?.cluster) return 'gone';
    return isDeleting({ cluster: current }) ? 'changing' : 'there';
  }
  const group = await arm.get<ArmResource>(resource.cloudId ?? '', API.resources);
  return !group ? 'gone' : isDeleting({ group }) ? 'changing' : 'there';
}
