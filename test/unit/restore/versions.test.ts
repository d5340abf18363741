import { Ledger } from '../../../model/execution/ledger.ts';
import { withLaterEdits } from '../../../model/snapshot/edits.ts';
import { provenanceOf } from '../../../model/snapshot/provenance.ts';
import { finalizersToRestore, toStored } from '../../../model/snapshot/restorable.ts';
import { versionsToRestore } from '../../../model/snapshot/versions.ts';

const ARGO = 'resources-finalizer.argocd.argoproj.io';
const resource = {
  system: 'kubernetes',
  kind: 'Widget',
  apiVersion: 'a.io/v1',
  name: 'w',
  uid: 'u',
};

/** An entry of managedFields that owns these fields of the spec, and these finalizers. */
const wrote = (manager, fields, finalizers: string[] = []) => ({
  manager,
  fieldsV1: {
    ...(fields.length > 0 && {
      'f:spec': Object.fromEntries(fields.map((field) => [`f:${field}`, {}])),
    }),
    'f:metadata': {
      'f:finalizers': { '.': {}, ...Object.fromEntries(finalizers.map((f) => [`v:"${f}"`, {}])) },
    },
  },
});
const widget = (spec, metadata = {}, status?) => ({
  metadata: { name: 'w', ...metadata },
  spec,
  status,
});

describe('an object that changed after it was saved', () => {
  const after = (saved, live, effects = {}) =>
    withLaterEdits(resource, toStored(resource, saved), live, {
      acts: [],
      finalizing: new Set(),
      ...effects,
    });

  test('takes what a user changed, added and removed', () => {
    const edited = after(
      widget({ size: 1, old: { a: 1 } }, { labels: { old: 'x' } }),
      widget({ size: 2, selector: {} }, { annotations: { note: 'y' } }),
    );
    expect(edited.spec).toEqual({ size: 2, selector: {} });
    expect(edited.metadata).toEqual({ name: 'w', annotations: { note: 'y' } });
  });

  test('is not saved again for its status or resourceVersion', () => {
    const live = widget({ size: 1 }, { resourceVersion: '9', generation: 4 }, { beat: 7 });
    expect(after(widget({ size: 1 }), live)).toBeUndefined();
  });

  test('keeps the sync that Unwind stopped, beside what a user changed', () => {
    const automated = { prune: true };
    const undo = { type: 'patch', patch: [{ op: 'add', path: '/spec/policy/automated' }] };
    const live = widget({ size: 2, policy: {} });
    expect(
      after(widget({ size: 1, policy: { automated } }), live, { acts: [{ undo }] }).spec,
    ).toEqual({
      size: 2,
      policy: { automated },
    });
  });

  test('ignores a field that Unwind set without a journal entry', () => {
    const live = widget(
      { size: 1, suspend: true },
      { managedFields: [wrote('unwind', ['suspend'])] },
    );
    expect(after(widget({ size: 1 }), live)).toBeUndefined();
  });

  test("keeps a user's edit, and none of its finalizing controller's", () => {
    const saved = widget({ size: 1, replicas: 3, endpoint: 'db' }, { finalizers: ['a', 'b'] });
    const live = widget(
      { size: 2, replicas: 0 },
      {
        deletionTimestamp: 'now',
        finalizers: ['b'],
        managedFields: [wrote('kubectl-edit', ['size']), wrote('operator', ['replicas'])],
      },
    );
    const edited = after(saved, live, { finalizing: new Set(['operator']), beingFinalized: true });
    expect(edited.spec).toEqual({ size: 2, replicas: 3, endpoint: 'db' });
    expect(edited.metadata).toEqual({ name: 'w', finalizers: ['a', 'b'] });
  });

  test('keeps its reference to an owner that the teardown has deleted', () => {
    const saved = widget({}, { ownerReferences: [{ uid: 'set' }] });
    expect(after(saved, widget({}), { ownerDeleted: true })).toBeUndefined();
  });
});

describe('finalizers that come back', () => {
  const restored = (finalizers, managedFields, forced = []) => {
    const manifest = widget({}, { finalizers, managedFields });
    return finalizersToRestore(manifest, provenanceOf(manifest).userFinalizers, forced);
  };

  test("are those in the manifest or added by a person, and not a controller's", () => {
    const managedFields = [
      wrote('helm', ['size', 'zone'], ['mine']),
      wrote('operator', ['default'], ['its']),
      wrote('kubectl-patch', [], ['patched']),
    ];
    const all = ['mine', 'its', 'patched', 'kubernetes.io/pvc-protection'];
    expect(restored(all, managedFields)).toEqual(['mine', 'patched']);
  });

  test('leave out one that had to be forced', () => {
    expect(restored(['mine'], [wrote('helm', ['size'], ['mine'])], ['mine'])).toEqual([]);
  });

  test("include Argo CD's cascade settings even from a snapshot of 0.1.0, but not its hooks'", () => {
    const cascades = [ARGO, `${ARGO}/background`, `${ARGO}/foreground`];
    const all = [...cascades, 'post-delete-finalizer.argocd.argoproj.io'];
    expect(restored(all, undefined, [ARGO])).toEqual(cascades);
  });
});

describe('of two objects with one name', () => {
  const chosen = (authors, deletedByUnwind) => {
    const objects = authors.map((author, uid) => ({
      author,
      resource: { ...resource, uid: `${uid}` },
    }));
    const acts = deletedByUnwind ? [{ id: 'a', type: 'delete', target: objects[0].resource }] : [];
    const ledger = new Ledger([{ at: 1, saved: ['0', '1'], acts }]);
    return versionsToRestore(objects.toReversed(), ledger).chosen.map((one) => one.resource.uid);
  };

  test.each([
    ['someone replaced the first', ['helm', 'pulumi'], false, '1'],
    ['the same tool deployed it again after its deletion', ['helm', 'helm'], true, '1'],
    ['a person created it again after its deletion', ['helm', 'kubectl-create'], true, '1'],
    ['a controller answered its deletion', ['helm', 'operator'], true, '0'],
    ['it came back under 0.1.0', [undefined, undefined], true, '0'],
  ])('when %s, the right one is restored', (_, authors, deleted, uid) => {
    expect(chosen(authors, deleted)).toEqual([uid]);
  });
});
