import { keep, type ResourceDecision } from '../../../../model/cloud/decision.ts';
import { decideByClaimUid, keptForVolume, volumeOwner } from '../../../../model/cloud/disks.ts';
import type { CloudFinding } from '../../../../model/cloud/findings.ts';
import { keptForUser, recall, stillKeptForUser } from '../../../../model/cloud/scope.ts';
import { describe } from '../../../../model/resource.ts';
import { API } from '../arm.ts';
import { existsAt } from '../exists.ts';
import { same, tag, uidOf, type ManagedDisk } from '../ownership/arm.ts';
import {
  byProtectionTag,
  covers,
  earlier,
  groupGoes,
  inGroup,
  resourceOf,
  type AzureRuleContext,
} from '../ownership/scope.ts';
import { deleteChecked, type AzureResourceType } from '../resource-type.ts';
import type { AzureSession } from '../session.ts';

/** A storage class can put disks in any group, so the environment's are also read by their ids. */
function readDisks(session: AzureSession): Promise<ManagedDisk[]> {
  const { context } = session;
  const volumes = context.scope.volumes.filter(
    ({ decision, claim }) => decision === 'goes' || (claim && covers(context, claim.namespace)),
  );
  return session.all<ManagedDisk>('Microsoft.Compute/disks', API.disks, {
    groups: (context.scope.unboundClaims ?? []).flatMap(
      ({ storageClass }) => tag({ tags: storageClass?.parameters }, 'resourceGroup') ?? [],
    ),
    ids: [
      ...volumes.map(({ handle }) => handle),
      ...earlier(context, 'Disk').map(({ resource }) => resource.cloudId),
    ],
  });
}

export const disk: AzureResourceType = {
  kinds: ['Disk'],
  permissions: [
    {
      policy: 'teardown',
      actions: [
        'Microsoft.Compute/disks/read',
        'Microsoft.Compute/disks/delete',
        'Microsoft.Compute/locations/diskOperations/read',
      ],
    },
  ],
  volumeDrivers: /azure-disk|^disk\.csi\.azure/,
  list: async (session) => ({ disks: await readDisks(session) }),
  decide: ({ disks }, context) => diskFindings(context, disks),
  exists: (resource, session) => existsAt(resource, session, API.disks),
  remove: (finding, { arm }) =>
    deleteChecked<ManagedDisk>(arm, finding, API.disks, (current) => {
      const holder = diskHolder(current);
      return holder ? { waiting: `It is still held by ${holder}.` } : undefined;
    }),
};

/** What holds the disk: a machine, or an export or upload that is under way. */
function diskHolder({ managedBy, managedByExtended, properties }: ManagedDisk): string | undefined {
  const { diskState = 'Unattached' } = properties;
  const idle = ['Unattached', 'ReadyToUpload'].includes(diskState);
  return managedBy || managedByExtended?.[0] || (idle ? undefined : `its state, ${diskState}`);
}

function diskFindings(context: AzureRuleContext, disks: ManagedDisk[]): CloudFinding[] {
  return disks.flatMap((disk): CloudFinding[] => {
    const decided =
      byVolume(context, disk) ??
      byMemory(context, disk) ??
      byClaim(context, disk) ??
      byTags(context, disk);
    if (!decided || decided === 'neighbour') return [];
    const finding: CloudFinding = {
      resource: resourceOf(context, 'Disk', disk),
      owners: [],
      after: [],
      createdAt: disk.properties.timeCreated,
      ...decided,
    };
    // The driver deletes the disk with any one of its volumes, and reads no tag first.
    if (finding.decision !== 'delete' && finding.owners.length === 0) return [finding];
    const tagged = byProtectionTag(disk);
    if (tagged) return [{ ...finding, ...tagged, needs: undefined, phase: undefined }];
    // A node that never lets go must not hold up the deletion of its own cluster.
    const later = finding.decision === 'delete' && groupGoes(context) && diskHolder(disk);
    return [later ? { ...finding, owners: [], phase: 'leftovers' } : finding];
  });
}

const claimNamespace = (disk: ManagedDisk) => tag(disk, 'kubernetes.io-created-for-pvc-namespace');

function unproven(context: AzureRuleContext, reason: string, gate?: boolean): ResourceDecision {
  const needs: CloudFinding['needs'] = {
    kind: 'delete-unproven',
    cause: `azure-disks:${context.account}/${context.clusterName}`,
    reason:
      'Nothing proves that these disks were meant to go with their claims. Their data is lost.',
    leaks: [],
    gate,
  };
  return { decision: 'delete', reason, needs };
}

function byVolume(
  context: AzureRuleContext,
  disk: ManagedDisk,
): ResourceDecision | 'neighbour' | undefined {
  const volumes = context.scope.volumes.filter(({ handle }) => same(handle, disk.id));
  const [first] = volumes;
  if (!first) return undefined;
  const staying = volumes.find((one) => one.decision === 'stays' || one.reclaimPolicy !== 'Delete');
  if (staying) {
    const ours = volumes.some(
      ({ decision, claim }) => decision === 'goes' || (claim && covers(context, claim.namespace)),
    );
    if (!ours && !recall(context.scope, uidOf(disk))) return 'neighbour';
    const kept = keptForVolume(staying, volumes);
    return { ...kept, memo: { ...kept.memo, volume: staying.name, volumeDecision: 'stays' } };
  }
  const keptBefore = stillKeptForUser(context.scope, uidOf(disk));
  if (keptBefore) return keptForUser(keptBefore.reason);
  const replaced = earlier(context, 'Disk').some(
    ({ resource }) => same(resource.cloudId, disk.id) && resource.uid !== uidOf(disk),
  );
  if (replaced) return keep('It was made after planning, under the name of a disk that was to go.');

  const owners = volumes.map(volumeOwner);
  const madeFor = claimNamespace(disk);
  if (madeFor && !covers(context, madeFor) && madeFor !== first.claim?.namespace) {
    const reason = `${describe(volumeOwner(first))} refers to it, but it was made for namespace ${madeFor}.`;
    return { ...unproven(context, reason, true), owners };
  }
  return proven(first.name, owners);
}

function proven(volume: string, owners: CloudFinding['owners']): ResourceDecision {
  const reason = `It is the disk of PersistentVolume ${volume}, whose reclaim policy is Delete.`;
  return { decision: 'delete', reason, owners, memo: { volume, volumeDecision: 'goes' } };
}

function byMemory(context: AzureRuleContext, disk: ManagedDisk): ResourceDecision | undefined {
  const memo = earlier(context, 'Disk').findLast(
    ({ resource }) => resource.uid === uidOf(disk),
  )?.memo;
  if (!memo?.volume) return undefined;
  if (memo.volumeDecision === 'goes')
    return proven(memo.volume, [volumeOwner({ name: memo.volume })]);
  return { ...keep(`PersistentVolume ${memo.volume} was set to keep it.`), memo };
}

function byClaim(context: AzureRuleContext, disk: ManagedDisk): ResourceDecision | undefined {
  const volumeName = tag(disk, 'kubernetes.io-created-for-pv-name') ?? disk.name;
  const before = recall(context.scope, uidOf(disk));
  const byUid = decideByClaimUid(context.scope, volumeName, before);
  if (byUid?.decision !== 'delete') return byUid;
  const holder = diskHolder(disk);
  if (holder) return keep(`No PersistentVolume refers to it, but it is held by ${holder}.`);
  // Once the claim is gone, only the earlier finding knows its state and its class.
  if (!byUid.needs || !before || before.needs) return byUid;
  return { decision: before.decision, reason: before.reason };
}

/** The driver's tags name a claim, but neither a cluster nor a reclaim policy. */
function byTags(context: AzureRuleContext, disk: ManagedDisk): ResourceDecision | undefined {
  const namespace = claimNamespace(disk);
  const byDriver = tag(disk, 'k8s-azure-created-by') === 'kubernetes-azure-dd';
  if (!byDriver || !namespace || !covers(context, namespace) || !inGroup(context, disk.id)) {
    return undefined;
  }
  const holder = diskHolder(disk);
  if (holder) return keep(`No PersistentVolume refers to it, but it is held by ${holder}.`);
  const { clusterCreatedAt = '' } = context.scope;
  if (Date.parse(disk.properties.timeCreated ?? '') < Date.parse(clusterCreatedAt)) {
    return keep('It is older than the cluster, so another cluster made it.');
  }
  const claim = `${namespace}/${tag(disk, 'kubernetes.io-created-for-pvc-name') ?? '?'}`;
  return unproven(
    context,
    `It was made for claim ${claim}. No PersistentVolume refers to it, so its reclaim policy is unknown.`,
  );
}
