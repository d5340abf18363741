import * as fc from 'fast-check';
import { matchesPattern } from '../../../model/text.ts';

const textOf = (...units) => fc.string({ unit: fc.constantFrom(...units), maxLength: 7 });

test('a pattern matches the names that its regular expression does', () => {
  const agrees = (name, pattern) =>
    matchesPattern(name, pattern) === new RegExp(`^${pattern.replaceAll('*', '.*')}$`).test(name);
  return fc.assert(fc.property(textOf('a', 'b'), textOf('a', 'b', '*'), agrees), {
    seed: 1,
    numRuns: 5000,
  });
});
