import { setTimeout as sleep } from 'node:timers/promises';
import pLimit from 'p-limit';
import { isCustom, type ApiKind } from '../../model/kubernetes/kinds.ts';
import { toObject, type KubeObject, type Manifest } from '../../model/kubernetes/object.ts';
import { referencesAmong } from '../../model/kubernetes/references.ts';
import type { RestoreReport } from '../../model/receipt.ts';
import { explained, type Resource } from '../../model/resource.ts';
import { restoreRank, savedObject, toCreatable } from '../../model/snapshot/restorable.ts';
import { hasStatus, type KubeApi, type KubeError } from '../kubernetes/api.ts';
import { discover, kindOf } from '../kubernetes/discovery.ts';
import { collectionPath } from '../kubernetes/paths.ts';
import { get } from '../kubernetes/read.ts';
import { patchObject } from '../kubernetes/write.ts';
import type { LargeData } from './large-data.ts';
import type { SavedObject } from './parts.ts';

export interface Entry extends Pick<SavedObject, 'appliedByHelm' | 'dataIn'> {
  resource: Resource;
  manifest: Manifest;
}

/** A new CRD, or a namespace's default ServiceAccount, takes a moment to appear. */
const APPEARANCE_TRIES = 20;
const RESTORER = 'unwind-restore-';

/** The field manager of the restore that created the object, if one did. */
export function restorerOf({ writers }: KubeObject): string | undefined {
  return writers.find(({ manager }) => manager.startsWith(RESTORER))?.manager;
}

/** Creates the objects, each after its owners and what it uses. Creating can never overwrite. */
export async function recreate(
  api: KubeApi,
  entries: Entry[],
  {
    restoreId,
    report,
    large,
    signal,
  }: { restoreId: string; report: RestoreReport; large: LargeData; signal: AbortSignal },
): Promise<void> {
  // managedFields then tell a second attempt what the first one made.
  const fieldManager = `${RESTORER}${restoreId}`;
  const uidNow = new Map<string, string>();
  const bringsCrds = entries.some(({ resource }) => resource.kind === 'CustomResourceDefinition');
  let kinds: ApiKind[] = [];

  const create = async (entry: Entry, tries: number): Promise<void> => {
    const { resource, manifest } = entry;
    const restored = async (object: KubeObject) => {
      report.restored.push(resource);
      await returnToHelm(api, object, entry, fieldManager);
    };
    const again = async () => {
      await sleep(250, undefined, { signal });
      kinds = (await discover(api)).kinds;
      return create(entry, tries + 1);
    };
    const kind = kindOf(kinds, resource);
    if (!kind && bringsCrds && tries < APPEARANCE_TRIES) return again();
    if (!kind)
      return void report.failed.push(explained(resource, 'The cluster no longer serves its kind.'));
    const { apiVersion = kind.apiVersion, name, namespace } = resource;
    const address = { ...kind, apiVersion, name, namespace };
    try {
      const body = {
        ...toCreatable(resource, manifest, (uid) => uidNow.get(uid)),
        ...(await large.read(entry)),
      };
      const created = await api.call<Manifest>(collectionPath(address), {
        method: 'POST',
        query: { fieldManager },
        body,
        signal,
      });
      uidNow.set(resource.uid, created.metadata.uid ?? '');
      await restored(toObject(address, created, false));
    } catch (error) {
      if (hasStatus(error, 409)) {
        const there = await get(api, address);
        if (there?.deletedAt)
          return void report.failed.push(explained(resource, 'It is still being deleted.'));
        const restorer = there && restorerOf(there);
        if (there && (restorer || there.uid === resource.uid)) uidNow.set(resource.uid, there.uid);
        if (there && restorer === fieldManager) return restored(there);
        return void report.skipped.push(
          explained(resource, 'An object of this name already exists, and was not overwritten.'),
        );
      }
      if (!isRejection(error)) throw error;
      if (/serviceaccount .* not found/i.test(error.message) && tries < APPEARANCE_TRIES)
        return again();
      // A validation error quotes the values that it dislikes.
      report.failed.push(
        explained(
          resource,
          ['Secret', 'Route'].includes(resource.kind)
            ? `The API server answered ${error.status}.`
            : error.message,
        ),
      );
    }
  };

  for (const wave of inWaves(entries)) {
    kinds = (await discover(api)).kinds;
    await pLimit(8).map(wave, (entry) => create(entry, 0));
  }
}

/** Whoever creates an object manages all its fields, and Helm 4 would refuse to upgrade over them. */
async function returnToHelm(api: KubeApi, object: KubeObject, entry: Entry, manager: string) {
  if (!entry.appliedByHelm) return;
  // This keeps the restore's name on the object, and conflicts with nothing.
  const fieldsV1 = { 'f:metadata': { 'f:annotations': { '.': {} } } };
  const { apiVersion } = object;
  const own = { manager, operation: 'Update', apiVersion, fieldsType: 'FieldsV1', fieldsV1 };
  const value = [entry.appliedByHelm, own];
  await patchObject(api, object, [{ op: 'add', path: '/metadata/managedFields', value }]).catch(
    (error: unknown) => {
      if (!isRejection(error)) throw error;
    },
  );
}

function isRejection(error: unknown): error is KubeError {
  return (
    hasStatus(error, 400, 403, 404, 422) || (hasStatus(error, 500) && /webhook/.test(error.message))
  );
}

/** By rank, except that nothing comes before its owner, or before a custom resource that it uses. */
function inWaves(entries: Entry[]): Entry[][] {
  const objects = new Map(
    entries.map((entry) => [entry, savedObject(entry.resource, entry.manifest)]),
  );
  const referencesOf = referencesAmong([...objects.values()].filter(isCustom));
  const needs = new Map(
    [...objects].map(([entry, object]) => [
      entry,
      [
        ...object.owners.map(({ uid }) => uid),
        ...referencesOf(object)
          .filter(
            ({ certain, target }) =>
              certain && !target.owners.some(({ uid }) => uid === object.uid),
          )
          .map(({ target }) => target.uid),
      ],
    ]),
  );
  const waves = [];
  for (let rest = entries; rest.length > 0;) {
    const waiting = new Set(rest.map(({ resource }) => resource.uid));
    const free = rest.filter((entry) => !needs.get(entry)?.some((uid) => waiting.has(uid)));
    const ready = free.length > 0 ? free : rest;
    const lowest = ready.reduce(
      (least, { resource }) => Math.min(least, restoreRank(resource)),
      Infinity,
    );
    const wave = new Set(ready.filter(({ resource }) => restoreRank(resource) === lowest));
    waves.push([...wave]);
    rest = rest.filter((entry) => !wave.has(entry));
  }
  return waves;
}
