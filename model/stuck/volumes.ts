// To rescue a disk from a namespace's deletion, people set its PersistentVolume to Retain, and may
// then delete the volume. So a record made before that does not prove that the disk is to go.
import type { CloudFinding, Volume } from '../cloud/findings.ts';
import { unproven } from '../cloud/unproven.ts';
import type { KubeObject } from '../kubernetes/object.ts';
import { toVolume } from '../kubernetes/volumes.ts';
import { protectionOn } from '../protection.ts';

const UNSEEN_DELETION = unproven(
  'volume-deleted-unseen',
  'Their PersistentVolumes were deleted while Unwind was not watching, so the reclaim policy may have been changed to Retain first. Their data cannot be restored.',
);

/** What the volume's own settings say about its disk. */
export function stateOf(volume: KubeObject): Volume | undefined {
  return toVolume(volume, !protectionOn(volume));
}

/** `last` is its state when it was deleted, if a watch saw that. */
export function recallVolume(first: Volume, last: Volume | undefined): Volume {
  if (!last) return { ...first, unconfirmed: true };
  return last.decision === 'stays' ? last : first;
}

export function askAboutUnconfirmed(findings: CloudFinding[], volumes: Volume[]): CloudFinding[] {
  const names = new Set(volumes.filter(({ unconfirmed }) => unconfirmed).map(({ name }) => name));
  return findings.map((finding) =>
    finding.decision === 'delete' &&
    !finding.needs &&
    finding.owners.some(({ kind, name }) => kind === 'PersistentVolume' && names.has(name))
      ? { ...finding, needs: UNSEEN_DELETION }
      : finding,
  );
}
