// The long chaos run. See docs/performance.md.
import { appendFileSync, mkdirSync } from 'node:fs';
import { dirname } from 'node:path';
import { parseArgs } from 'node:util';
import { runChaos } from './chaos.ts';

const text = (fallback: string) => ({ type: 'string', default: fallback }) as const;
const { values } = parseArgs({
  options: {
    seed: text('1'),
    runs: text('200'),
    together: text('20'),
    kills: text('5'),
    out: text('.unwind/chaos.jsonl'),
  },
});
process.on('SIGINT', () => process.exit(130));

mkdirSync(dirname(values.out), { recursive: true });
const startedAt = new Date().toISOString();
let done = 0;
const report = await runChaos({
  seed: values.seed,
  runs: Number(values.runs),
  together: Number(values.together),
  kills: Number(values.kills),
  // One line for each group, so that a run that is stopped early loses nothing.
  onGroup(results, totals) {
    appendFileSync(
      values.out,
      `${JSON.stringify({ startedAt, options: values, results, totals })}\n`,
    );
    for (const { name, violations } of results)
      for (const violation of violations) console.error(`${name}: ${violation}`);
    done += results.length;
    console.error(
      `${done} of ${values.runs} runs, ${totals.violations.length} violations, recorded in ${values.out}`,
    );
  },
});
console.log(JSON.stringify(report, null, 2));
process.exit(report.violations.length > 0 ? 1 : 0);
