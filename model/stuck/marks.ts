// A namespace's deletion takes even an object that is marked to be kept, and the mark goes with it.
// What the object had in the cloud can still be saved, so `watch` never deletes that unasked.
import type { CloudFinding, Volume } from '../cloud/findings.ts';
import { unproven } from '../cloud/unproven.ts';
import { EXPOSURE_TYPES } from '../kubernetes/exposures.ts';
import { groupOf, typeOf } from '../kubernetes/kinds.ts';
import type { Refusal } from '../plan.ts';
import { describe, type Resource } from '../resource.ts';
import { listOf } from '../text.ts';

const CLAIM = 'PersistentVolumeClaim';

/** In a Terminating namespace, each object that is protected or to be kept causes a refusal. */
export function markedIn(refusals: Refusal[]): Resource[] {
  return refusals
    .flatMap(({ target }) => target ?? [])
    .filter(({ kind, apiVersion = '' }) =>
      [CLAIM, ...EXPOSURE_TYPES].includes(typeOf(kind, groupOf(apiVersion))),
    );
}

/** Ingresses can share a balancer or a DNS name, so a mark on one covers all that is not a disk. */
export function askAboutMarked(
  findings: CloudFinding[],
  volumes: Volume[],
  marked: Resource[],
): CloudFinding[] {
  if (marked.length === 0) return findings;
  const { claims = [], exposures = [] } = Object.groupBy(marked, ({ kind }) =>
    kind === CLAIM ? 'claims' : 'exposures',
  );
  const isMarked = ({ owners }: CloudFinding) => {
    const disks = owners.filter(({ kind }) => kind === 'PersistentVolume');
    if (disks.length === 0) return exposures.length > 0;
    return volumes
      .filter((volume) => disks.some(({ name }) => name === volume.name))
      .some(({ claim }) =>
        claims.some(
          ({ namespace, name }) => namespace === claim?.namespace && name === claim?.name,
        ),
      );
  };
  const needs = unproven(
    'marked-to-keep',
    `These may be wanted: ${listOf([...new Set(marked.map(describe))])} had a mark such as unwind/retain or unwind/protect, and went only because the namespace was deleted.`,
  );
  return findings.map((finding) =>
    ['delete', 'edit'].includes(finding.decision) && !finding.needs && isMarked(finding)
      ? { ...finding, needs }
      : finding,
  );
}
