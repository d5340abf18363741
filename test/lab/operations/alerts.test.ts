// conda-forge has Prometheus but not promtool, so promtool's test file is run on a real server.
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { parse } from 'yaml';
import {
  answers,
  eventually,
  freePort,
  projectRoot,
  scratchFolder,
  startProgram,
  tool,
} from '../../../infra/lab/process.ts';

const read = (name) => parse(readFileSync(join(projectRoot, 'infra/alerts', name), 'utf8'));
const [
  {
    input_series: inputs,
    promql_expr_test: [expected],
  },
] = read('rules.test.yaml').tests;
const minutes = (duration) => Number(/^(\d+)m$/.exec(duration)[1]);
const { groups } = read('rules.yaml');
let exporter, prometheus, url;

beforeAll(async () => {
  // Each series is `START+STEPxCOUNT`, by the minute. It is held at its value at `eval_time`.
  const lines = inputs.map(({ series, values }) => {
    const [start, step] = values.split(/[+x]/).map(Number);
    return `${series} ${start + step * minutes(expected.eval_time)}\n`;
  });
  exporter = createServer((_, reply) => reply.end(lines.join(''))).listen(0, '127.0.0.1');
  await once(exporter, 'listening');

  const folder = scratchFolder('prometheus');
  const write = (name, content) => writeFileSync(join(folder, name), JSON.stringify(content));
  const hastened = ({ rules }) => rules.map((rule) => ({ ...rule, for: '1s' }));
  write('rules.yaml', { groups: groups.map((group) => ({ ...group, rules: hastened(group) })) });
  write('prometheus.yml', {
    global: { scrape_interval: '500ms', evaluation_interval: '500ms' },
    rule_files: ['rules.yaml'],
    scrape_configs: [
      {
        job_name: 'lab',
        honor_labels: true,
        static_configs: [{ targets: [`127.0.0.1:${exporter.address().port}`] }],
        metric_relabel_configs: [
          { source_labels: ['job'], regex: 'lab', target_label: 'job', replacement: '' },
        ],
      },
    ],
  });
  const address = `127.0.0.1:${await freePort()}`;
  url = `http://${address}`;
  prometheus = await startProgram(tool('prometheus'), [`--web.listen-address=${address}`], {
    cwd: folder,
    log: join(folder, 'log'),
    ready: () => answers(`${url}/-/ready`),
  });
});
afterAll(async () => {
  await prometheus?.stop();
  exporter?.close();
});

async function query(expression) {
  const reply = await fetch(`${url}/api/v1/query?query=${encodeURIComponent(expression)}`);
  return (await reply.json()).data.result.map(({ metric, value: [, value] }) => {
    const labels = Object.entries<string>(metric).map(([name, text]) => `${name}="${text}"`);
    return { labels: `{${labels.join(',')}}`, value: Number(value) };
  });
}

test('each fault fires one alert in time, and what is only slow fires none', async () => {
  await eventually('the rules to settle', async () => {
    const [scrapes] = await query('sum_over_time(up[1m])');
    return scrapes?.value > 4 && (await query('ALERTS{alertstate="pending"}')).length === 0;
  });

  expect(new Set(await query(expected.expr))).toEqual(new Set(expected.exp_samples));
  for (const rule of groups.flatMap(({ rules }) => rules))
    expect(minutes(rule.for)).toBeLessThanOrEqual(minutes(expected.eval_time));
});
