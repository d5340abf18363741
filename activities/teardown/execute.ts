import type { Action } from '../../model/execution/next-actions.ts';
import { field, type KubeObject } from '../../model/kubernetes/object.ts';
import type { PatchOp } from '../../model/kubernetes/patch.ts';
import { identify } from '../../model/resource.ts';
import { bulkDelete } from '../kubernetes/bulk-delete.ts';
import { get } from '../kubernetes/read.ts';
import {
  deleteObject,
  patchObject,
  releaseChildren,
  removeFinalizer,
} from '../kubernetes/write.ts';
import type { Write } from '../runs/perform.ts';
import type { ObservedState } from './observe.ts';

/** Turns an action into its record and its request. */
export function writeFor(
  { id, task, finalizer, approvalId }: Action,
  { api, cloud, env }: ObservedState,
): Write {
  const { work } = task;
  const act = { id, target: identify(task.target), approvalId };
  if (work.type === 'cloud') {
    const edits = work.finding.decision === 'edit';
    return {
      act: { ...act, type: edits ? 'edit' : 'delete', change: edits ? task.reason : undefined },
      send: (signal) => cloud.carryOut(work.finding, signal),
    };
  }
  if (!api) throw new Error(`${id} needs a cluster, and there is none`);
  const { object } = work;
  if (finalizer) {
    return {
      act: { ...act, type: 'force', finalizer },
      send: (signal) => removeFinalizer(api, object, finalizer, signal),
    };
  }
  if (work.type === 'force-delete') {
    return {
      act: { ...act, type: 'force' },
      send: (signal) => deleteObject(api, object, { force: true, signal }),
    };
  }
  if (work.type === 'edit') {
    const { patch, ...described } = work.edit;
    return {
      act: { ...act, type: 'edit', ...described },
      send: (signal) => patchObject(api, object, patch, signal),
    };
  }
  return {
    act: { ...act, type: 'delete' },
    async send(signal) {
      const { first, orphan } = work;
      const children = orphan ? env.inventory.childrenOf(object) : [];
      if ((await releaseChildren(api, object, children, signal)) === 'stale') return 'stale';
      if (!first) {
        const written = await deleteObject(api, object, { orphan, signal });
        if (written === 'done') await bulkDelete(api, task.contents ?? [], env.inventory, signal);
        return written;
      }
      if ((await patchObject(api, object, first, signal)) === 'stale') return 'stale';
      const edited = await get(api, object, true);
      // Whoever changed it back meanwhile would have the cascade go the other way.
      if (edited?.uid !== object.uid || !holds(edited, first)) return 'stale';
      return deleteObject(api, edited, { orphan });
    },
  };
}

function holds(object: KubeObject, patch: PatchOp[]): boolean {
  return patch.every(
    (op) => op.op === 'remove' || field(object, op.path.slice(1).replaceAll('/', '.')) === op.value,
  );
}
