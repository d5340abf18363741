import { namespace } from '../../../infra/lab/manifests.ts';
import { Catalogue } from '../../../model/controllers/finalizers.ts';
import { overrulesGuard } from '../../../model/guard/teardowns.ts';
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
  ['a role, which another controller may need', false, { target: ops.role }],
])('whether a teardown overrules the guard for %s', (_when, expected, change) => {
  const { target = ops.home, attempts = 2, message = refusal, more = [] } = change;
  const env = environmentOf([...Object.values(ops), inside, ...more]);
  expect(overrulesGuard(objectOf(target), { attempts, last: { message } }, env)).toBe(expected);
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
