import type { Action } from '../../model/execution/next-move.ts';
import { identify } from '../../model/resource.ts';
import { get } from '../kubernetes/read.ts';
import { deleteObject, patchObject, removeFinalizer } from '../kubernetes/write.ts';
import type { Write } from '../runs/perform.ts';
import type { Look } from './look.ts';

/** Turns an action into its record and its request. */
export function writeFor({ id, task, finalizer, approvalId }: Action, { api, cloud }: Look): Write {
  const { work, needs } = task;
  const act = { id, target: identify(task.target), approvalId };
  if (work.type === 'cloud') {
    const edits = work.finding.fate === 'edit';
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
    act: { ...act, type: 'delete', finalizer: needs?.finalizer },
    async send(signal) {
      const { first, orphan } = work;
      if (!first) return deleteObject(api, object, { orphan, signal });
      if ((await patchObject(api, object, first.patch, signal)) === 'stale') return 'stale';
      const edited = await get(api, object);
      // Whoever put the finalizer back would have the cascade run after all.
      if (edited?.uid !== object.uid || edited.finalizers.includes(needs?.finalizer ?? ''))
        return 'stale';
      return deleteObject(api, edited, { orphan });
    },
  };
}
