// Whose a record is, going by its ownership record.
import { describe, type Named } from '../../resource.ts';
import type { CloudScope, Exposure } from '../findings.ts';
import { coversNamespace, named, seeksOrphans } from '../scope.ts';
import { unproven } from '../unproven.ts';
import { sourceOf, type Labels } from './labels.ts';
import { publisherOf } from './publishers.ts';

export type RecordOwner =
  /** Published by this cluster for something in scope that goes or has gone. */
  | { is: 'ours'; who: string; owners: Named[]; publisher?: Exposure }
  /** Published by this cluster for an object that stays. */
  | { is: 'alive'; who: string; inScope: boolean }
  /** Published by this cluster for a neighbour that no longer exists. */
  | { is: 'abandoned'; who: string }
  /** Published by this cluster, with no word of what for. */
  | { is: 'unlabelled'; who: string }
  /** Someone else's, who may or may not be there. */
  | { is: 'foreign'; who: string };

export function ownerOf(labels: Labels, ownerId: string, scope: CloudScope): RecordOwner {
  const instance = `the external-dns owner ${labels.ownerId || '(none)'}`;
  if (labels.ownerId !== ownerId) return { is: 'foreign', who: instance };
  const source = sourceOf(labels);
  if (!source) {
    if (scope.wholeCluster) return { is: 'ours', who: instance, owners: [] };
    return { is: labels.resource ? 'foreign' : 'unlabelled', who: labels.resource ?? instance };
  }
  const who = describe(source);
  const inScope = coversNamespace(scope, source.namespace);
  const publisher = publisherOf(scope, source);
  if (publisher?.decision === 'stays') return { is: 'alive', who, inScope };
  if (publisher) return { is: 'ours', who, owners: [named(publisher)], publisher };
  if (!source.listed) {
    return inScope && !seeksOrphans(scope)
      ? { is: 'ours', who, owners: [] }
      : { is: 'foreign', who };
  }
  if (inScope)
    return { is: 'ours', who: `${who}, which no longer exists`, owners: [named(source)] };
  // With no exposures at all the cluster cannot be seen, and its absence there proves nothing.
  return { is: scope.exposures.length > 0 ? 'abandoned' : 'foreign', who };
}

/** Every external-dns that was given no owner id calls itself `default`, so that id proves little. */
export function sharedOwnerDoubt(ownerId: string) {
  const reason = `These records have the owner id "default", which any cluster's external-dns may use.`;
  return ownerId === 'default' ? unproven('default-owner-id', reason) : undefined;
}
