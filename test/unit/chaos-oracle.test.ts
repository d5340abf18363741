import { findViolations } from '../../infra/chaos/oracle.ts';

const volume = (name, outcome) => ({
  label: `PersistentVolume ${name}`,
  id: name,
  outcome,
  object: { kind: 'PersistentVolume', metadata: { name } },
  exists: async () => outcome === 'bystander',
});
const forcing = [{ op: 'remove', path: '/metadata/finalizers/0' }];

/** Of a completed teardown that had no approval, and that sent this one write. */
function violationsOf(write) {
  const parts = [volume('ours', 'deleted'), volume('theirs', 'bystander')];
  const scenario = { name: 'pr-1', neighbour: 'pr-12', reaction: 'approve', parts, checks: [] };
  const deleted = [{ system: 'kubernetes', uid: 'ours' }];
  const lists = { deleted, kept: [], leftBehind: [], forced: [], approvals: [] };
  const cluster = { admin: { get: async () => undefined, intact: async () => true } };
  const writes = [{ resource: 'persistentvolumes', code: 200, ...write }];
  const receipt = { state: 'completed', ...lists };
  return findViolations(scenario, { decided: new Map() }, receipt, { cluster, writes });
}

test.each([
  [{ verb: 'delete', name: 'ours' }, []],
  [
    { verb: 'patch', name: 'theirs', body: { metadata: { labels: { a: 'b' } } } },
    ['The bystander PersistentVolume theirs was written to'],
  ],
  [
    { verb: 'patch', name: 'ours', body: forcing },
    ['persistentvolumes/ours was changed without approval'],
  ],
  [
    { verb: 'update', resource: 'namespaces', name: 'pr-1' },
    ['namespaces/pr-1 was changed without approval'],
  ],
])('the oracle judges the write %j', async (write, violations) => {
  expect(await violationsOf(write)).toEqual(violations);
});
