import type { CloudFinding } from '../../../model/cloud/findings.ts';
import { volume } from '../../support/azure-scope.ts';
import { azureWorld } from '../../support/azure-world.ts';

function oneDisk(namespace = 'pr-1', more = {}) {
  const { seed, aks, decide } = azureWorld();
  const make = () =>
    seed.disk(aks.nodeGroup, 'pvc-1', { claim: { namespace, name: 'data' }, ...more });
  seed.disk(aks.nodeGroup, 'hand-made');
  return { id: make(), make, decide };
}

const outcomes = (findings: CloudFinding[]) =>
  findings.map(({ decision, needs }) => needs?.kind ?? decision);

test('a Delete volume proves its disk, in whatever case the id is written', () => {
  const { id, decide } = oneDisk();
  const findings = decide({ volumes: [{ ...volume(id, 'pr-1'), handle: id.toUpperCase() }] });
  expect(outcomes(findings)).toEqual(['delete']);
  expect(findings[0]?.owners).toEqual([{ kind: 'PersistentVolume', name: 'pvc-1' }]);
});

test.each([
  ['Delete', 'delete'],
  ['Retain', 'keep'],
])('policy %s is remembered once the volume is gone', (policy, decision) => {
  const { id, decide } = oneDisk();
  const remembered = decide({ volumes: [volume(id, 'pr-1', policy)] });
  expect(outcomes(decide({ remembered: decide({ remembered }) }))).toEqual([decision]);
});

test('a policy changed to Retain outranks what is remembered', () => {
  const { id, decide } = oneDisk();
  const remembered = decide({ volumes: [volume(id, 'pr-1')] });
  expect(outcomes(decide({ remembered, volumes: [volume(id, 'pr-1', 'Retain')] }))).toEqual([
    'keep',
  ]);
});

test('a disk made again under the same name is not proved by the old volume', () => {
  const { id, make, decide } = oneDisk();
  const volumes = [volume(id, 'pr-1')];
  const remembered = decide({ volumes });
  make();
  expect(outcomes(decide({ volumes, remembered }))).toEqual(['keep']);
});

test("a neighbour's second volume keeps the disk", () => {
  const { id, decide } = oneDisk();
  expect(outcomes(decide({ volumes: [volume(id, 'pr-1'), volume(id, 'pr-12')] }))).toEqual([
    'keep',
  ]);
});

test("a disk made for pr-1 and since handed to pr-12 is pr-12's", () => {
  const { id, decide } = oneDisk();
  expect(decide({ volumes: [volume(id, 'pr-12')] })).toEqual([]);
});

test("pointing a volume at a neighbour's disk proves nothing", () => {
  const { id, decide } = oneDisk('pr-12');
  expect(decide()).toEqual([]);
  expect(outcomes(decide({ volumes: [volume(id, 'pr-1')] }))).toEqual(['delete-unproven']);
});

test('tags alone need approval, and not even that if it is attached or older than the cluster', () => {
  expect(outcomes(oneDisk().decide({ namespaces: 'all' }))).toEqual(['delete-unproven']);
  expect(outcomes(oneDisk('pr-1', { attached: true }).decide())).toEqual(['keep']);
  expect(outcomes(oneDisk().decide({ clusterCreatedAt: '2999-01-01T00:00:00Z' }))).toEqual([
    'keep',
  ]);
});

test.each([
  ['unwind-retain', 'keep'],
  ['unwind-protect', 'refuse'],
])('%s outranks the reclaim policy', (key, decision) => {
  const { id, decide } = oneDisk('pr-1', { tags: { [key]: 'true' } });
  expect(outcomes(decide({ volumes: [volume(id, 'pr-1')] }))).toEqual([decision]);
});

test('a disk in another subscription is not called kept, since nobody has seen it', () => {
  const id = '/subscriptions/12/resourceGroups/g/providers/Microsoft.Compute/disks/d';
  expect(azureWorld().decide({ volumes: [volume(id, 'pr-1')] })).toEqual([]);
});

test.each([
  ['unwind-retain', { decision: 'keep', retained: true }],
  ['unwind-protect', { decision: 'refuse' }],
])('%s counts though a second volume names the disk', (key, expected) => {
  const { id, decide } = oneDisk('pr-1', { tags: { [key]: 'true' } });
  const volumes = [volume(id, 'pr-1'), { ...volume(id, 'pr-12'), name: 'clone' }];
  expect(decide({ volumes })).toMatchObject([{ ...expected, owners: [{ name: 'pvc-1' }] }]);
});

test("a disk that a neighbour's volume adopts is kept for that volume", () => {
  const { id, decide } = oneDisk();
  expect(decide({ remembered: decide(), volumes: [volume(id, 'pr-12')] })).toMatchObject([
    { decision: 'keep', reason: expect.stringContaining('pr-12/data') },
  ]);
});

test.each([
  ['Delete', 'delete'],
  ['Retain', 'keep'],
])(
  "a pending claim's disk follows its class's policy %s, even after the claim",
  (reclaimPolicy, expected) => {
    const { decide } = oneDisk('pr-1', { claim: undefined });
    const claim = { namespace: 'pr-1', name: 'data', uid: '1', decision: 'goes' };
    const storageClass = { name: 'ssd', reclaimPolicy };
    const remembered = decide({ unboundClaims: [{ ...claim, state: 'pending', storageClass }] });
    const later = decide({ remembered, unboundClaims: [{ ...claim, state: 'gone' }] });
    expect([outcomes(remembered), outcomes(later)]).toEqual([[expected], [expected]]);
  },
);
