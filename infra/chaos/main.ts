// The long chaos run. See docs/performance.md.
import { parseArgs } from 'node:util';
import { runChaos } from './chaos.ts';

const text = (fallback: string) => ({ type: 'string', default: fallback }) as const;
const { values } = parseArgs({
  options: { seed: text('1'), runs: text('200'), together: text('20'), kills: text('5') },
});
process.on('SIGINT', () => process.exit(130));

const report = await runChaos({
  seed: values.seed,
  runs: Number(values.runs),
  together: Number(values.together),
  kills: Number(values.kills),
  onProgress: console.error,
});
console.log(JSON.stringify(report, null, 2));
process.exit(report.violations.length > 0 ? 1 : 0);
