// Shows that the oracle can fail: with a safety check switched off, it must object.
import { join } from 'node:path';
import { projectRoot } from '../lab/process.ts';
import { runBatch } from './chaos.ts';
import { copyWithout, SAFETY_CHECKS } from './safety-checks.ts';

for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => process.exit(130));
const dist = process.env.UNWIND_LAB_DIST ?? join(projectRoot, 'dist');
const names = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(SAFETY_CHECKS);
// All are patched first, so that a patch that no longer applies fails at once.
const copies = names.map((name) => {
  const check = SAFETY_CHECKS[name];
  if (check) return { name, ...check, copy: copyWithout(check, dist) };
  throw new Error(
    `There is no check ${name}. Choose from ${Object.keys(SAFETY_CHECKS).join(', ')}.`,
  );
});

let missed = false;
for (const { name, focus, objection, copy } of copies) {
  process.env.UNWIND_LAB_DIST = copy;
  const options = { seed: name, first: 0, runs: 2, together: 2, kills: 0, providers: ['aws'] };
  const { results } = await runBatch({ ...options, focus });
  const violations = results.flatMap((result) => result.violations);
  const objected = violations.some((violation) => objection.test(violation));
  console.log(`Without ${name}, the oracle ${objected ? 'objected' : 'MISSED the damage'}:`);
  for (const violation of violations) console.log(`  ${violation}`);
  missed ||= !objected;
}
process.exit(missed ? 1 : 0);
