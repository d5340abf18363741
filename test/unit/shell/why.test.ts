import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { jest } from '@jest/globals';

jest.unstable_mockModule('../../../activities/kubernetes/access.ts', () => ({
  Clusters: class {
    connect = async () => ({});
  },
}));
jest.unstable_mockModule('../../../activities/kubernetes/list-cluster.ts', () => ({
  listCluster: async () => ({ members: [{}] }),
}));
jest.unstable_mockModule('../../../activities/kubernetes/write-probes.ts', () => ({
  probeNamespace: async () => undefined,
  probeWrites: async () => undefined,
}));
jest.unstable_mockModule('../../../model/explanation.ts', () => ({
  noteWebhookErrors: () => {},
  explain: () => ({
    namespace: 'pr-1',
    terminatingSince: '2026-01-01T00:00:00Z',
    causes: [],
    waiting: [],
    rejections: [],
    conditions: [],
    notChecked: [],
  }),
}));
const { why } = await import('../../../cli/actions/why.ts');

const folder = mkdtempSync(join(tmpdir(), 'unwind-why-'));
afterAll(() => rmSync(folder, { recursive: true }));

test('the suggested teardown names the kubeconfig, as another may have the same context', async () => {
  const kubeconfig = join(folder, 'staging.yaml');
  const file = {
    'current-context': 'default',
    contexts: [{ name: 'default', context: { cluster: 'default' } }],
    clusters: [{ name: 'default', cluster: { server: 'https://staging.example' } }],
  };
  writeFileSync(kubeconfig, JSON.stringify(file));
  using printed = jest.spyOn(process.stdout, 'write').mockReturnValue(true);

  await why('pr-1', { kubeconfig, output: 'text' });

  expect(printed.mock.calls.join('')).toContain(
    `unwind down pr-1 --context default --kubeconfig ${kubeconfig}`,
  );
});
