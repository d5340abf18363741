// The rules for disks that hold in every cloud.
import { describe } from '../resource.ts';
import { listOf } from '../text.ts';
import type { ResourceDecision } from './decision.ts';
import type { CloudFinding, CloudScope, Volume } from './findings.ts';
import { coversNamespace, goes, keptForUser } from './scope.ts';
import { unproven } from './unproven.ts';

export const UNKNOWN_RECLAIM_POLICY = unproven(
  'reclaim-policy-unknown',
  'Their PersistentVolumes are gone, and no tag records a reclaim policy: these disks may have been retained on purpose. Their data cannot be restored.',
);

export const volumeOwner = ({ name }: Pick<Volume, 'name'>) => ({ kind: 'PersistentVolume', name });

/** Keeps the disk for `staying`. Its owners are the other volumes, whose driver would delete it. */
export function keptForVolume(staying: Volume, volumes: Volume[]): ResourceDecision {
  const { name, reclaimPolicy, claim } = staying;
  const user = claim ? `, for the claim ${claim.namespace}/${claim.name}` : '';
  const reason = `PersistentVolume ${name} keeps it (reclaim policy ${reclaimPolicy})${user}.`;
  return { ...keptForUser(reason), owners: volumes.filter(goes).map(volumeOwner) };
}

const MADE_FOR_ANOTHER = unproven(
  'disk-made-for-another',
  "The environment's PersistentVolumes refer to these disks, but they were made for someone else. Their data cannot be restored.",
);

/**
 * Deletes the disk of volumes that all go. A volume can name any disk, so a person is asked if the
 * disk's own metadata names another namespace, or if the cloud's rules have another `doubt`.
 */
export function deletedWithVolumes(
  scope: CloudScope,
  volumes: Volume[],
  { namespace, doubt }: { namespace?: string; doubt?: string },
): ResourceDecision {
  const owners = volumes.map(volumeOwner);
  const reason = `It backs ${listOf(owners.map(describe))}, whose reclaim policy is Delete.`;
  const isOurs =
    !namespace ||
    coversNamespace(scope, namespace) ||
    volumes.some(({ claim }) => claim?.namespace === namespace);
  const objection = isOurs ? doubt : `it was made for the namespace ${namespace}`;
  if (!objection) return { decision: 'delete', reason, owners };
  // The driver would delete the disk with its volume, so nothing goes before the approval.
  const needs = { ...MADE_FOR_ANOTHER, gate: true };
  return { decision: 'delete', reason: `${reason} However, ${objection}.`, owners, needs };
}

/**
 * A CSI provisioner makes the disk before its PersistentVolume, and names both
 * `<prefix>-<claim UID>`. Nobody can choose a UID, so that name proves whose the disk is.
 */
export function decideByClaimUid(
  scope: CloudScope,
  volumeName = '',
  earlier?: CloudFinding,
): ResourceDecision | undefined {
  const claim = scope.unboundClaims?.find(({ uid }) => volumeName.endsWith(`-${uid}`));
  if (!claim) return undefined;
  const { state, storageClass } = claim;
  const made = `It was made for ${describe({ kind: 'PersistentVolumeClaim', ...claim })}`;
  if (!goes(claim)) return keptForUser(`${made}, which stays.`);
  if (storageClass?.reclaimPolicy === 'Retain') {
    const reason = `${made}, whose StorageClass ${storageClass.name} has the reclaim policy Retain.`;
    return { decision: 'keep', reason, retained: true };
  }
  // The teardown may itself have deleted the class since it read the policy.
  const provenEarlier = earlier?.decision === 'delete' && !earlier.needs;
  if (state === 'pending' && storageClass && !storageClass.reclaimPolicy && !provenEarlier) {
    const reason = `${made}, whose StorageClass ${storageClass.name} is missing or cannot be read, so its reclaim policy is unknown.`;
    return { decision: 'keep', reason };
  }
  return {
    decision: 'delete',
    reason: `${made}, whose UID it carries, and it has no PersistentVolume.`,
    // A provisioner would make the disk again for as long as the claim exists.
    phase: state === 'gone' ? undefined : 'leftovers',
    needs: state === 'pending' ? undefined : UNKNOWN_RECLAIM_POLICY,
  };
}
