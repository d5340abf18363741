import { jest } from '@jest/globals';
import { processMetrics } from '../../../worker/observe/metrics.ts';
import { reportStuckNamespaces } from '../../../worker/observe/stuck-namespaces.ts';
import { Config } from '../../../worker/config.ts';

test('scrapes share a listing, and none waits again for a cluster that is down', async () => {
  jest.useFakeTimers({ doNotFake: ['nextTick', 'setImmediate', 'hrtime', 'performance'] });
  const stopping = new AbortController();
  const items = [{ metadata: { deletionTimestamp: new Date(0).toISOString() } }];
  const answer = { now: 90_000, call: async () => ({ items }) };
  const recovery = Promise.withResolvers();
  const away = jest.fn().mockRejectedValueOnce(new Error('down')).mockReturnValue(recovery.promise);
  const here = jest.fn(async () => answer);
  const context = {
    config: Config.parse({
      clusters: { here: { inCluster: true }, away: { kubeconfig: '/away', context: 'away' } },
    }),
    clusters: { connect: ({ inCluster }) => (inCluster ? here() : away()) },
    signal: stopping.signal,
  };
  const scrape = async () => (await processMetrics.metrics()).match(/^unwind_.*cluster=.*$/gm);
  reportStuckNamespaces(context, { warn() {} });
  try {
    const first = await scrape();
    expect(first).toEqual([
      'unwind_stuck_namespaces{cluster="here"} 1',
      'unwind_namespace_oldest_terminating_seconds{cluster="here"} 90',
      'unwind_cluster_up{cluster="here"} 1',
      'unwind_cluster_up{cluster="away"} 0',
    ]);
    await scrape();
    expect([here, away].map(({ mock }) => mock.calls.length)).toEqual([1, 1]);

    jest.advanceTimersByTime(10_000);
    expect(await scrape()).toEqual(first);
    recovery.resolve(answer);
    await new Promise(setImmediate);
    expect(await scrape()).toContain('unwind_cluster_up{cluster="away"} 1');
  } finally {
    stopping.abort();
    jest.useRealTimers();
  }
});
