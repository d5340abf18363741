import { namespace } from '../../../infra/lab/manifests.ts';
import { Catalogue } from '../../../model/controllers/finalizers.ts';
import { retryOf } from '../../../model/execution/retry-policy.ts';
import { allowDelete, overrulesGuard } from '../../../model/guard/teardowns.ts';
import { planHold } from '../../../model/hold.ts';
import { cacheOf, CLEANUP, operator, widget } from '../../support/guard.ts';
import { ago, environmentOf, objectOf } from '../../support/planning.ts';

const ops = operator('pr-1/keeper');
const inside = widget('pr-1/one');
const refusal = cacheOf(ops, inside).text(ops.home);

test.each([
  ['its namespace, after two refusals', true, {}],
  ['after one refusal', false, { attempts: 1 }],
  ["after another webhook's refusal", false, { message: 'It is still in use.' }],
  [
    'while its controller serves something outside',
    false,
    { more: [namespace('shop'), widget('shop/two')] },
  ],
  [
    "while a neighbour's own copy of the controller is scaled to zero",
    true,
    { more: [...Object.values(operator('pr-12/keeper', { replicas: 0 })), widget('pr-12/two')] },
  ],
  [
    'while only some other tool may update what is outside',
    false,
    { more: [...Object.values(operator('shop/backup')), widget('shop/two')] },
  ],
  [
    'while a kind cannot be searched in other namespaces',
    false,
    { hide: ({ unsearched }) => unsearched.set('Widget.example.com', 'forbidden') },
  ],
  [
    'while RBAC cannot be read',
    false,
    { hide: ({ gaps }) => gaps.push({ what: 'ClusterRoleBinding', cause: 'forbidden' }) },
  ],
  ['a role, which another controller may need', false, { target: ops.role }],
])('whether a teardown overrules the guard for %s', (_when, expected, change) => {
  const { target = ops.home, attempts = 2, message = refusal, more = [] } = change;
  const env = environmentOf([...Object.values(ops), inside, ...more]);
  change.hide?.(env.inventory);
  expect(overrulesGuard(objectOf(target), { attempts, last: { message } }, env)).toBe(expected);
});

test.each([
  ['the annotation has yet to be tried', false, {}],
  ['the annotation met a passing fault', false, { annotation: 'unknown' }],
  ['the annotation took effect only after the last refusal', false, { annotated: true }],
  ['the annotation was rejected', true, { annotation: 'rejected' }],
  ['the guard is right', true, { more: [namespace('shop'), widget('shop/two')] }],
  ['another webhook refuses', true, { message: 'It is still in use.', annotated: true }],
  ['giveUpAfter has passed', true, { annotation: 'unknown', lastAt: 3_600_001 }],
])('whether a teardown gives up on a refused deletion when %s', (_when, hopeless, change) => {
  const { annotation, annotated, message = refusal, more = [], lastAt = 60_000 } = change;
  const env = environmentOf([...Object.values(ops), inside, ...more]);
  const object = objectOf(ops.home);
  if (annotated) object.annotations = { 'unwind/allow-delete': 'true' };
  const acts = new Map([[`allow-delete:${object.uid}`, { last: { outcome: annotation } }]]);
  const history = { attempts: 3, firstAt: 0, lastAt, last: { outcome: 'rejected', message } };
  const situation = { env, ledger: { acts }, clock: lastAt, giveUpMs: 3_600_000 };
  const task = { work: { type: 'delete', object } };
  expect(retryOf(history, task, situation)).toMatchObject({ hopeless });
});

test("the teardown's annotation spares the others, and its undo brings back what was there", () => {
  const path = '/metadata/annotations/unwind~1allow-delete';
  const editOf = (annotations) => allowDelete(objectOf(namespace('pr-1', { annotations })));
  const applied = editOf({ 'kubectl.kubernetes.io/last-applied-configuration': '{}' });
  expect(applied).toMatchObject({ patch: [{ op: 'add', path, value: 'true' }], temporary: true });
  expect(applied.undo.patch.at(-1)).toEqual({ op: 'remove', path });
  expect(editOf({ 'unwind/allow-delete': 'false' }).undo.patch).toEqual([
    { op: 'add', path, value: 'false' },
  ]);
});

test('a hold labels a workload that is at zero already only if a finalizer must stay', () => {
  const catalogue = new Catalogue([{ name: 'keeper', finalizers: [CLEANUP] }]);
  const stopped = Object.values(operator('pr-1/keeper', { replicas: 0 }));
  const changes = (...objects) =>
    planHold(environmentOf([...stopped, ...objects]).inventory, catalogue, 'keeper').edits.map(
      ({ edit }) => edit.change,
    );
  expect(changes(inside)).toEqual([]);
  expect(changes(inside, widget('pr-1/two', { deletionTimestamp: ago(9) }))).toEqual([
    'Label it unwind/held.',
  ]);
});
