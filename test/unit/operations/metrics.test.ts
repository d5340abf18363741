import { sweepDoc } from '../../../activities/sweep/documents.ts';
import { newSweep } from '../../../model/sweep/report.ts';
import { memoryArchive } from '../../support/memory-archive.ts';
import { boundedCluster } from '../../../api/metrics/runs.ts';
import { readSweeps } from '../../../api/metrics/sweeps.ts';
import { Gauges } from '../../../api/metrics/gauges.ts';
import { Waits } from '../../../api/metrics/waits.ts';

const HOUR = 3_600_000;
const NOW = Date.now();
const ago = (hours) => new Date(NOW - hours * HOUR);

test("a cluster's label is always one that the config names", () => {
  const config = { clusters: { preview: {} }, accounts: { dev: {} } };
  const labels = ['preview', 'dev:pr-1', 'dev:group:pr-2', 'removed', 'constructor'];
  expect(labels.map((label) => boundedCluster(config, label))).toEqual([
    'preview',
    'dev:*',
    'dev:*',
    '*',
    '*',
  ]);
});

test('time spent waiting for a person is not time stuck, and a workflow is asked once', async () => {
  const id = 'td-00000000000000001';
  let queries = 0;
  const query = async () => {
    if (++queries > 1) throw new Error('No worker answers');
    return { id, approvals: [{ state: 'approved', decision: { at: ago(1).toISOString() } }] };
  };
  const temporal = {
    withDeadline: (_, work) => work(),
    workflow: { getHandle: () => ({ query }) },
  };
  const memo = { request: { requestedAt: ago(48).toISOString() } };
  const run = { id, execution: { memo }, state: 'running', pending: 0, startedAt: NOW };
  const waits = new Waits({ temporal });

  await waits.of([run]);
  expect(await waits.of([run])).toMatchObject([{ runningSince: +ago(1), askingSince: undefined }]);
  expect(queries).toBe(1);
  expect(await waits.of([{ ...run, pending: 1 }])).toMatchObject([{ askingSince: +ago(48) }]);
});

test('a dry run or a refused sweep does not make up for one that was due', async () => {
  const sweeps = [
    { state: 'completed', dryRun: true, requestedAt: ago(1).toISOString() },
    { state: 'refused', requestedAt: ago(5).toISOString() },
    { state: 'completed', requestedAt: ago(28).toISOString() },
  ];
  const archive = memoryArchive();
  for (const [index, sweep] of sweeps.entries()) {
    const request = {
      id: `sw-${index}`,
      trigger: 'schedule',
      dryRun: false,
      requestedBy: 'janitor',
    };
    await archive.write(sweepDoc(request.id), { ...newSweep(request), workflowId: '', ...sweep });
  }
  const due = [53, 29, 5].map((hours) => ({ seconds: Math.floor(+ago(hours) / 1000) }));
  const context = {
    settings: { taskQueue: 'unwind' },
    archive,
    temporal: {
      schedule: {
        getHandle: () => ({ describe: async () => ({ state: {}, info: { createdAt: ago(99) } }) }),
      },
      workflowService: {
        listScheduleMatchingTimes: async ({ startTime }) => ({
          startTime: due.filter(({ seconds }) => seconds > startTime.seconds),
        }),
      },
    },
  };
  const gauges = new Gauges();
  await readSweeps(context, gauges);
  const { values } = await gauges.registry.getSingleMetric('unwind_sweep_overdue_seconds').get();
  expect(Math.floor(values[0].value / 3600)).toBe(5);
});
