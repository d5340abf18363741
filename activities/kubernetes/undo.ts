import type { Act } from '../../model/execution/ledger.ts';
import { groupOf } from '../../model/kubernetes/kinds.ts';
import type { KubeObject } from '../../model/kubernetes/object.ts';
import type { PatchOp, Undo } from '../../model/kubernetes/patch.ts';
import { webhooksOf } from '../../model/kubernetes/webhooks.ts';
import { NAME_LABEL } from '../../model/planning/blockers.ts';
import { KubeError, type KubeApi } from './api.ts';
import { kindOf, type Discovery } from './discovery.ts';
import { get } from './read.ts';
import { scaleBack } from './scale-controller.ts';
import { patchObject } from './write.ts';

export interface Undone {
  /** `gone` means that the object is no longer as it was left. */
  outcome: 'undone' | 'gone';
  /** How the object was left, where that is not simply as it was before. */
  message?: string;
}

/** Takes one edit back. It may be repeated. */
export async function undoAct(
  api: KubeApi,
  { kinds, stale }: Discovery,
  { target, undo }: Act,
): Promise<Undone> {
  const kind = kindOf(kinds, target);
  const silent = stale.find((version) => groupOf(version) === groupOf(target.apiVersion ?? ''));
  if (!kind && silent) throw new KubeError(503, `The API ${silent} does not answer.`);
  if (kind && undo?.type === 'scale-back')
    return { outcome: 'undone', message: await scaleBack(api, { ...target, ...kind }, undo.runId) };
  for (let attempt = 0; attempt < 3; attempt++) {
    const object =
      kind && (await get(api, { ...kind, name: target.name, namespace: target.namespace }, true));
    if (object?.uid !== target.uid || (undo?.type === 'finalizer' && object.deletedAt))
      return { outcome: 'gone' };
    const patch = undo ? patchFor(undo, object) : [];
    if (patch.length === 0 || (await patchObject(api, object, patch)) === 'done')
      return { outcome: 'undone' };
    // A plain patch's own tests have failed, so someone has changed the object on purpose.
    if (undo?.type === 'patch') return { outcome: 'gone' };
  }
  throw new Error('it keeps changing');
}

function patchFor(undo: Undo, object: KubeObject): PatchOp[] {
  if (undo.type === 'patch') return undo.patch;
  const unchanged: PatchOp = {
    op: 'test',
    path: '/metadata/resourceVersion',
    value: object.resourceVersion,
  };
  if (undo.type === 'finalizer') {
    if (object.finalizers.includes(undo.finalizer)) return [];
    return [
      unchanged,
      { op: 'add', path: '/metadata/finalizers', value: [...object.finalizers, undo.finalizer] },
    ];
  }
  if (undo.type === 'scale-back') return [];
  const webhook = webhooksOf(object).find(({ name }) => name === undo.webhook);
  const at = `/webhooks/${webhook?.index}`;
  if (!webhook) return [];
  if (undo.type === 'webhook-policy')
    return [unchanged, { op: 'add', path: `${at}/failurePolicy`, value: 'Fail' }];
  const index = (webhook.namespaceSelector?.matchExpressions ?? []).findLastIndex(
    ({ key, operator, values = [] }) =>
      key === NAME_LABEL && operator === 'NotIn' && values.join() === undo.namespaces.join(),
  );
  return index < 0
    ? []
    : [unchanged, { op: 'remove', path: `${at}/namespaceSelector/matchExpressions/${index}` }];
}
