import type { KubeObject } from '../kubernetes/object.ts';
import type { Environment } from '../planning/environment.ts';
import { ownReleaseOf, uninstallsReleases } from './ownership.ts';
import {
  isReleaseRecord,
  latestRecords,
  releaseKey,
  releaseOfRecord,
  type RecordReading,
  type ReleaseName,
} from './record.ts';

/** One of the environment's Helm releases, as far as this listing shows it. */
export interface Release extends ReleaseName {
  /** `namespace/name`. */
  key: string;
  /** The newest. A release whose records were deleted has none. */
  record?: KubeObject;
  reading?: RecordReading;
  /** The members that it installed, without its records. */
  objects: KubeObject[];
}

const known = new WeakMap<Environment, Release[]>();

export function releasesOf(env: Environment): Release[] {
  const releases = known.get(env) ?? (uninstallsReleases(env) ? find(env) : []);
  known.set(env, releases);
  return releases;
}

function find(env: Environment): Release[] {
  const { members, inventory, names } = env;
  const releases = new Map<string, Release>();
  const inside = members.filter(({ namespace = '' }) => names.has(namespace));
  for (const [key, record] of latestRecords(inside)) {
    const reading = inventory.releaseRecords.get(key);
    releases.set(key, { ...releaseOfRecord(record), key, record, reading, objects: [] });
  }
  for (const object of members) {
    const name = ownReleaseOf(object, env);
    if (!name || isReleaseRecord(object) || hasInheritedAnnotations(object, env)) continue;
    const key = releaseKey(name);
    const release = releases.get(key) ?? { ...name, key, objects: [] };
    releases.set(key, release);
    release.objects.push(object);
  }
  return [...releases.values()].sort((a, b) => a.key.localeCompare(b.key));
}

/** A Deployment copies its annotations to its ReplicaSets, and many operators do likewise. */
function hasInheritedAnnotations(object: KubeObject, { inventory }: Environment): boolean {
  return (
    object.owners.length > 0 &&
    !object.annotatedByHelm &&
    (!!object.namespace || inventory.ownersOf(object).length > 0)
  );
}
