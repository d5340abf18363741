import { appendFileSync } from 'node:fs';
import { join } from 'node:path';
import { appendBatch, nextIndex, readBatches, summarise } from '../../infra/chaos/results.ts';
import { scratchFolder } from '../../infra/lab/process.ts';

const result = (...violations) => {
  return {
    name: 'pr-1',
    provider: 'aws',
    ending: 'completed',
    variations: [],
    approvals: [],
    violations,
  };
};
const batch = (seed, first, results) => {
  return { version: 1, seed, first, seconds: 60, kills: { worker: 2 }, faults: {}, results };
};

test('a chaos run that is interrupted while it records loses only that batch', () => {
  const file = join(scratchFolder('chaos'), 'results.jsonl');
  appendBatch(file, batch('1', 0, [result(), result()]));
  appendFileSync(file, JSON.stringify(batch('1', 2, [result()])).slice(0, 40));

  expect(['1', '2'].map((seed) => nextIndex(readBatches(file), seed))).toEqual([2, 0]);
  appendBatch(file, batch('1', 2, [result('It hangs')]));

  expect(summarise(readBatches(file))).toMatchObject({
    teardowns: 3,
    kills: { worker: 4 },
    violations: ['pr-1 (aws): It hangs'],
  });
});
