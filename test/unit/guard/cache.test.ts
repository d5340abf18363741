import * as fc from 'fast-check';
import { cacheOf, operator, widget, WIDGETS } from '../../support/guard.ts';

const parts = [
  operator('ops/keeper'),
  operator('ops/keeper', { replicas: 0, rules: [{ ...WIDGETS, verbs: ['list'] }] }),
  operator('spare/keeper'),
  operator('shop/keeper', { local: true }),
].flatMap(Object.values);
const objects = [widget('shop/one'), widget('shop/one', { finalizers: [] }), widget('bank/two')];
const change = fc.tuple(
  fc.constantFrom(...parts, ...objects),
  fc.constantFrom(true, true, true, false),
);

test('after any changes, with reviews in between, the cache answers as a fresh one does', async () => {
  const seen = new Set();
  await fc.assert(
    fc.property(fc.array(change, { minLength: 30, maxLength: 60 }), (changes) => {
      const guard = cacheOf();
      const present = new Map();
      for (const [plain, exists] of changes) {
        const key = [plain.kind, plain.metadata.namespace, plain.metadata.name].join();
        if (exists) present.set(key, plain);
        else present.delete(key);
        guard.set(plain, exists);
        guard.outcome(parts[0]);
      }
      const outcomes = (cache) => parts.map((part) => cache.outcome(part));
      for (const outcome of outcomes(guard)) seen.add(outcome);
      expect(outcomes(guard)).toEqual(outcomes(cacheOf(...present.values())));
    }),
    { seed: 13, numRuns: 50 },
  );
  expect(seen).toEqual(new Set(['allowed', 'refused', 'warned']));
});
