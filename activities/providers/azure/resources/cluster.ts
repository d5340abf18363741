// An AKS cluster, and the node resource group that should go with it.
import { same, type ArmResource } from '../ownership/arm.ts';
import { hasOwnListing } from '../ownership/group-contents.ts';
import { groupGoes, inGroup } from '../ownership/scope.ts';
import { clusterResource, wholeClusterFindings } from '../ownership/whole-cluster.ts';
import type { CloudFinding } from '../../../../model/cloud/findings.ts';
import { Refused } from '../../../../model/errors.ts';
import { deleteCluster, getCluster } from '../aks.ts';
import { API } from '../arm.ts';
import { aksName, listLocks, type Look } from '../listing.ts';
import { begin, follow, removing } from '../operations.ts';
import { readDisks } from './disk.ts';
import { CHANGED, type Attempt, type Kind } from '../resource-type.ts';
import { readNetwork } from './public-ip.ts';

export const cluster: Kind = {
  names: ['Cluster', 'ResourceGroup'],

  async find(look, found) {
    if (!groupGoes(look.site)) return found;
    const { arm, site, group } = look;
    const [listed, { ips, balancers }, disks, locks] = await Promise.all([
      group
        ? arm.list<ArmResource>(`${group.id}/resources`, API.resources, '&$expand=createdTime')
        : [],
      readNetwork(look),
      readDisks(look),
      listLocks(arm, [look.cluster?.id, group?.id]),
    ]);
    // The group's own listing lags behind each service's, and carries no identities.
    const exact = [...ips, ...balancers, ...disks].filter(({ id }) => inGroup(site, id));
    const contents = [...listed.filter((item) => !hasOwnListing(item)), ...exact];
    const { allowDelete } = look.settings;
    const whole = { cluster: look.cluster, group, contents, ips, locks, allowDelete };
    return wholeClusterFindings(site, whole, found);
  },

  async exists(resource, { arm, settings, site }) {
    const { kind, cloudId = '', uid } = resource;
    if (kind === 'ResourceGroup') return (await arm.get(cloudId, API.resources)) !== undefined;
    const current = await getCluster(arm, aksName(settings));
    return current !== undefined && clusterResource(site, current).uid === uid;
  },

  async remove(finding, attempt) {
    const { arm, look } = attempt;
    if (finding.memo?.operation) return follow(arm, finding, () => stateOf(finding, attempt));

    // Nothing can be undone after this, so everything that allowed it is read once more.
    const again = await attempt.lookAgain();
    const now = again.findings.find(({ resource }) => resource.uid === finding.resource.uid);
    const replaced = again.look.cluster && again.look.cluster.identity !== finding.memo?.cluster;
    if (replaced) throw new Refused('Another cluster has been made under this name. It stays.');
    const isCluster = finding.resource.kind === 'Cluster';
    if (!(isCluster ? again.look.cluster : again.look.group)) return 'done';
    if (!isCluster && again.look.cluster) return { waiting: 'Its cluster still exists.' };
    if (isDeleting(again.look)) return { waiting: removing(finding) };
    if (now?.decision !== 'delete') return CHANGED;
    if (now.needs && now.needs.cause !== finding.needs?.cause) return CHANGED;

    return begin(finding, () =>
      isCluster
        ? deleteCluster(arm, aksName(look.settings), again.look.cluster?.etag)
        : arm.send('delete', arm.url(finding.resource.cloudId ?? '', API.resources)),
    );
  },
};

function isDeleting(now: Pick<Look, 'cluster' | 'group'>): boolean {
  return same(now.cluster?.state ?? now.group?.properties?.provisioningState, 'Deleting');
}

async function stateOf({ resource, memo }: CloudFinding, { arm, look }: Attempt) {
  if (resource.kind === 'Cluster') {
    const current = await getCluster(arm, aksName(look.settings));
    if (!current || current.identity !== memo?.cluster) return 'gone';
    return isDeleting({ cluster: current }) ? 'changing' : 'there';
  }
  const group = await arm.get<ArmResource>(resource.cloudId ?? '', API.resources);
  return !group ? 'gone' : isDeleting({ group }) ? 'changing' : 'there';
}
