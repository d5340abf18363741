// The long chaos run. See docs/performance.md.
import { spawnSync } from 'node:child_process';
import { parseArgs } from 'node:util';
import { runBatch } from './chaos.ts';
import { appendBatch, nextIndex, readBatches, summarise } from './results.ts';

const text = (fallback: string) => ({ type: 'string', default: fallback }) as const;
const { values } = parseArgs({
  options: {
    seed: text('1'),
    runs: text('500'),
    batch: text('50'),
    together: text('30'),
    kills: text('6'),
    timeout: text('600'),
    providers: { type: 'string' },
    out: text('.unwind/chaos.jsonl'),
  },
});
function whole(name: 'runs' | 'batch' | 'together' | 'kills' | 'timeout', least: number): number {
  const value = Number(values[name]);
  if (Number.isInteger(value) && value >= least) return value;
  console.error(`--${name} must be a whole number of at least ${least}, not "${values[name]}".`);
  return process.exit(2);
}
const { seed, out } = values;
const [runs, size] = [whole('runs', 0), whole('batch', 1)];
const options = {
  seed,
  together: whole('together', 1),
  kills: whole('kills', 0),
  timeoutMs: whole('timeout', 1) * 1000,
  providers: values.providers?.split(','),
};
// The lab's programs then spend memory in place of processor time.
process.env.GOGC ??= '400';
process.env.NODE_OPTIONS ??= '--max-semi-space-size=64';
// Exiting is what stops the lab's processes.
for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => process.exit(130));
const described = spawnSync('git', ['describe', '--always', '--dirty'], { encoding: 'utf8' });
const commit = described.status === 0 ? described.stdout.trim() : undefined;

for (let first = nextIndex(readBatches(out), seed); first < runs; first += size) {
  const batch = await runBatch({ ...options, first, runs: Math.min(size, runs - first) });
  appendBatch(out, { ...batch, commit });
  const { violations, teardowns } = summarise([batch]);
  for (const violation of violations) console.error(violation);
  console.error(
    `${first + teardowns} of ${runs} are in ${out}. This batch took ${batch.seconds} s, with ${violations.length} violations.`,
  );
}
const summary = summarise(readBatches(out));
console.log(JSON.stringify(summary, null, 2));
process.exit(summary.violations.length > 0 ? 1 : 0);
