import { milliseconds } from '../../model/duration.ts';
import { BadInput } from '../../model/errors.ts';
import { toObject, type Manifest } from '../../model/kubernetes/object.ts';
import { settingsFor } from '../../model/policy.ts';
import { clusterLabel } from '../../model/spec.ts';
import { named, type Sighting, type Target } from '../../model/sweep/candidate.ts';
import {
  changes,
  currentDeadline,
  marksUntil,
  patchBetween,
  postponed,
} from '../../model/sweep/extension.ts';
import { rulesFor } from '../../model/sweep/evaluate.ts';
import type { Extension } from '../../model/sweep/sweep.ts';
import { formatTime } from '../../model/sweep/values.ts';
import type { ExtendRequest } from '../../workflows/contract.ts';
import type { Postponement } from '../../workflows/activities.ts';
import type { ActivityContext } from '../dependencies.ts';
import { METADATA, NAMESPACES, objectPath } from '../kubernetes/paths.ts';
import { patchObject } from '../kubernetes/write.ts';
import { connect } from '../runs/connect.ts';
import { sight, sightingOf } from './expiry-candidates.ts';

const ATTEMPTS = 5;

export async function planExtension(
  context: ActivityContext,
  { target, by }: ExtendRequest,
): Promise<Postponement> {
  const sighting = await mustSight(context, target);
  const previous = currentDeadline(sighting, rulesFor(target, context.config));
  const until = postponed(previous, sighting.now, milliseconds(by));
  return { target, identity: sighting.identity, previous, until };
}

/** Writes the new expiry, and reads it back. One that is later already is left alone. */
export async function applyExtension(
  context: ActivityContext,
  { target, identity, previous, until }: Postponement,
): Promise<Extension> {
  const deadlineOf = (sighting: Sighting) => {
    if (sighting.identity !== identity)
      throw new BadInput(`The ${target.kind} ${target.name} was replaced meanwhile.`);
    return currentDeadline(sighting, rulesFor(target, context.config));
  };
  for (let attempt = 0; attempt < ATTEMPTS; attempt++) {
    const sighting = await mustSight(context, target);
    const deadline = deadlineOf(sighting);
    if (deadline >= until)
      return { ...named(target), previous: formatTime(previous), expiresAt: formatTime(deadline) };
    if (target.kind === 'cluster') await tagCluster(context, sighting, until);
    else await markNamespace(context, target, until, (fresh) => deadlineOf(fresh) < until);
  }
  throw new Error(`The new expiry of ${target.name} does not stay. Something else is writing it.`);
}

async function mustSight(context: ActivityContext, target: Target): Promise<Sighting> {
  const sighting = await sight(context, target);
  if (sighting) return sighting;
  const where = target.kind === 'namespace' ? ` on ${clusterLabel(target.cluster)}` : '';
  const noun = target.kind === 'namespace' ? 'namespace' : 'managed cluster';
  throw new BadInput(`There is no ${noun} ${target.name}${where}.`);
}

async function tagCluster(
  { config, clouds, signal }: ActivityContext,
  sighting: Sighting,
  until: number,
) {
  const { cloud } = settingsFor(config, sighting.cluster);
  if (!cloud) return;
  const { labels } = marksUntil(sighting, until);
  const tags = changes(sighting.labels, labels).map(([key, value = '']) => [key, value] as const);
  const { clusterName: name, resourceGroup } = cloud;
  const summary = { name, resourceGroup, createdAt: sighting.createdAt, tags: sighting.labels };
  await (await clouds.account(cloud.account)).tagCluster(summary, Object.fromEntries(tags), signal);
}

/** The write holds only for the UID and the version that `stillWanted` saw. */
async function markNamespace(
  context: ActivityContext,
  { cluster, name }: Target,
  until: number,
  stillWanted: (fresh: Sighting) => boolean,
) {
  const api = await connect(context, cluster);
  const raw = await api.call<Manifest>(objectPath({ ...NAMESPACES, name }), { accept: METADATA });
  const object = toObject(NAMESPACES, raw, false);
  const fresh = sightingOf(cluster, object, api.now);
  if (!stillWanted(fresh)) return;
  // The object as read lacks the annotations that hold copies, which must not look removed.
  const before = {
    labels: raw.metadata.labels,
    annotations: raw.metadata.annotations && fresh.annotations,
  };
  await patchObject(api, object, [
    { op: 'test', path: '/metadata/resourceVersion', value: object.resourceVersion },
    ...patchBetween(before, marksUntil(fresh, until)),
  ]);
}
