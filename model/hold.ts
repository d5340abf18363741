// What a hold changes, in the order in which it changes it.
import type { CatalogueEntry } from './controllers/catalogue.ts';
import {
  controllerFinalizers,
  filledIn,
  runsEntry,
  type Catalogue,
} from './controllers/finalizers.ts';
import { BadInput, Refused } from './errors.ts';
import { HELD, isHeld, unset, withHeldLabel } from './guard/exemptions.ts';
import type { Inventory } from './kubernetes/inventory.ts';
import { field, type KubeObject } from './kubernetes/object.ts';
import { allowsUpdate, grantsIn, isHeldBy } from './kubernetes/rbac.ts';
import { failClosedWebhooks } from './kubernetes/webhooks.ts';
import { accountOf, podLabelsOf, serversIn } from './kubernetes/workloads.ts';
import { failOpen } from './planning/blockers.ts';
import type { Edit } from './planning/task.ts';
import { describe } from './resource.ts';
import { matchesSelector } from './selector.ts';
import { listOf, matchesPattern } from './text.ts';

export interface HoldPlan {
  workloads: KubeObject[];
  /** Its own webhooks would reject every update once it is stopped, so they come first. */
  edits: { id: string; object: KubeObject; edit: Edit }[];
  lifts: { object: KubeObject; finalizer: string }[];
}

function entriesNamed(catalogue: Catalogue, name: string): CatalogueEntry[] {
  const entries = catalogue.entries.flatMap((entry) => {
    const [before = '', after] = entry.name.split('{1}');
    if (after === undefined) return entry.name === name ? entry : [];
    if (!matchesPattern(name, `${before}*${after}`)) return [];
    return filledIn(entry, name.slice(before.length, name.length - after.length));
  });
  if (entries.length > 0) return entries;
  const known = [...new Set(catalogue.entries.map((entry) => entry.name))].filter(
    (each) => !each.includes('{'),
  );
  throw new BadInput(`controller: ${name} is not in the catalogue (it has ${listOf(known, 50)})`);
}

export function planHold(inventory: Inventory, catalogue: Catalogue, name: string): HoldPlan {
  const entries = entriesNamed(catalogue, name);
  const held = inventory.all.flatMap((object) =>
    controllerFinalizers(object)
      .filter((finalizer) => catalogue.entryFor(finalizer, object.kind)?.name === name)
      .map((finalizer) => ({ object, finalizer })),
  );
  const workloads = workloadsOf(
    inventory,
    entries,
    held.map(({ object }) => object),
  );
  const unstoppable = workloads.find(({ kind }) => kind !== 'Deployment' && kind !== 'StatefulSet');
  if (unstoppable)
    throw new Refused(`${describe(unstoppable)} runs ${name}, and cannot be scaled to zero.`);
  if (workloads.length === 0 && entries.some(({ external }) => external)) {
    throw new Refused(
      `${name} may run outside the cluster, where it cannot be stopped and would add its finalizers again.`,
    );
  }

  const webhooks = failClosedWebhooks(inventory).filter(({ clientConfig: { service } }) => {
    const backend = service && inventory.find('Service', service.namespace, service.name);
    const matchLabels = backend && field<Record<string, string>>(backend, 'spec.selector');
    return (
      matchLabels &&
      workloads.some(
        (workload) =>
          workload.namespace === backend.namespace &&
          matchesSelector(podLabelsOf(workload), { matchLabels }),
      )
    );
  });
  return {
    workloads,
    edits: [
      ...webhooks.map((webhook) => ({
        id: `open:${webhook.configuration.uid}:${webhook.name}`,
        object: webhook.configuration,
        edit: failOpen(webhook),
      })),
      ...workloads
        .filter((workload) => field(workload, 'spec.replicas') !== 0)
        .map((workload) => ({
          id: `stop:${workload.uid}`,
          object: workload,
          edit: scaleToZero(workload),
        })),
      // What is being deleted keeps its finalizer, so the guard must be told of the hold.
      ...workloads
        .filter((workload) => field(workload, 'spec.replicas') === 0 && !isHeld(workload))
        .filter(() => held.some(({ object }) => object.deletedAt))
        .map((workload) => ({
          id: `label:${workload.uid}`,
          object: workload,
          edit: labelAsHeld(workload),
        })),
    ],
    // On an object that is being deleted, lifting a finalizer would be forcing it.
    lifts: held.filter(({ object }) => !object.deletedAt),
  };
}

/** A pattern such as `*provider-*` fits unrelated workloads too, so it counts only with RBAC to match. */
function workloadsOf(inventory: Inventory, entries: CatalogueEntry[], served: KubeObject[]) {
  const grants = grantsIn(inventory).filter((grant) =>
    served.some((object) => allowsUpdate(grant, object)),
  );
  return serversIn(inventory).filter((server) => {
    const permitted = grants.some((grant) => isHeldBy(grant, accountOf(server)));
    return entries.some((entry) => {
      const exact = [entry.name, ...(entry.workloads ?? []).filter((name) => !name.includes('*'))];
      return runsEntry(server, permitted ? entry : { ...entry, workloads: exact });
    });
  });
}

function labelAsHeld(workload: KubeObject): Edit {
  return {
    patch: withHeldLabel(workload),
    change: `Label it ${HELD}.`,
    undo: { type: 'patch', patch: unset('labels', HELD) },
  };
}

function scaleToZero(workload: KubeObject): Edit {
  const [path, value] = ['/spec/replicas', field<number>(workload, 'spec.replicas') ?? 1];
  return {
    patch: [
      { op: 'test', path, value },
      { op: 'replace', path, value: 0 },
      ...withHeldLabel(workload),
    ],
    change: 'Scale it to zero.',
    undo: {
      type: 'patch',
      patch: [
        { op: 'test', path, value: 0 },
        { op: 'replace', path, value },
        ...unset('labels', HELD),
      ],
    },
  };
}
