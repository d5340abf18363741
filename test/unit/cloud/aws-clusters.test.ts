import type { EksCluster } from '../../../activities/providers/aws/ownership/inventory.ts';
import type { Tags } from '../../../model/cloud/decision.ts';
import type { Volume } from '../../../model/cloud/findings.ts';
import {
  decisions,
  firstOf,
  item,
  decide,
  OWNED,
  stack,
  stackTags,
} from '../../support/aws-inventory.ts';
import { scopeOf } from '../../support/exposures.ts';

const whole = scopeOf('all', { wholeCluster: true });

describe('volumes', () => {
  const csi = { ...OWNED, CSIVolumeName: 'pv', 'kubernetes.io/created-for/pvc/namespace': 'pr-1' };
  const disk = (tags: Tags = csi, attachedTo: string[] = []) => ({
    volumes: [{ ...item('vol-0a', tags), attachedTo }],
  });
  const pv = (decision: Volume['decision'], namespace = 'pr-1', handle = 'vol-0a'): Volume => ({
    name: `pv-${namespace}`,
    uid: namespace,
    decision,
    reclaimPolicy: decision === 'goes' ? 'Delete' : 'Retain',
    driver: 'ebs.csi.aws.com',
    handle,
    claim: { namespace, name: 'data' },
  });
  const decisionWith = (volumes: Volume[], world = disk()) =>
    decisions(decide(scopeOf(['pr-1'], { volumes }), world))['vol-0a'];

  test('the reclaim policy decides, and the handle is proof enough', () => {
    expect(decisionWith([pv('goes')], disk({}))).toBe('delete');
    expect(decisionWith([pv('goes', 'pr-1', 'aws://us-east-1a/vol-0a')])).toBe('delete');
    expect(decisionWith([pv('stays')])).toBe('keep');
    expect(decisionWith([pv('goes', 'pr-1', 'vol-0ab')], disk({}))).toBeUndefined();
  });

  test("a disk that a neighbour's volume also names stays", () => {
    expect(decisionWith([pv('goes'), pv('stays', 'pr-12')])).toBe('keep');
    expect(decisionWith([pv('stays', 'pr-12')])).toBeUndefined();
  });

  test('with no known policy it needs approval, and with no cluster tag it is only named', () => {
    expect(decisionWith([])).toBe('delete?');
    expect(decisionWith([], disk(csi, ['i-1']))).toBe('keep');
    const { 'kubernetes.io/cluster/dev': _, ...anyCluster } = csi;
    expect(decisionWith([], disk({ ...anyCluster, 'ebs.csi.aws.com/cluster': 'true' }))).toBe(
      'keep',
    );
  });

  test.each([
    ['goes', 'delete'],
    ['stays', 'keep'],
  ] as const)('a volume that %s is remembered once the cluster is gone', (decision, expected) => {
    const remembered = decide({ ...whole, volumes: [pv(decision)] }, disk());
    expect(decisions(decide({ ...whole, remembered }, disk()))).toEqual({ 'vol-0a': expected });
  });

  test.each([
    ['unwind/retain', { decision: 'keep', retained: true }],
    ['unwind/protect', { decision: 'refuse' }],
  ])('%s counts though a second volume names the disk', (key, expected) => {
    const volumes = [pv('goes'), pv('stays', 'pr-12')];
    expect(decide(scopeOf(['pr-1'], { volumes }), disk({ [key]: 'true' }))).toMatchObject([
      { ...expected, reason: `It is tagged ${key}.`, owners: [{ name: 'pv-pr-1' }] },
    ]);
  });

  test("a disk that another cluster made is kept from this cluster's driver too", () => {
    const foreign = disk({ 'kubernetes.io/cluster/prod': 'owned' });
    expect(decide(scopeOf(['pr-1'], { volumes: [pv('goes')] }), foreign)).toMatchObject([
      { decision: 'keep', retained: true, owners: [{ name: 'pv-pr-1' }] },
    ]);
  });

  test('a disk that an unclaimed volume kept stays once the cluster is gone', () => {
    const volumes = [pv('goes'), { ...pv('stays', 'spare'), claim: undefined }];
    const remembered = decide({ ...whole, volumes }, disk());
    const later = decide({ ...whole, volumes: [pv('goes')], remembered }, disk());
    expect(decisions(later)).toEqual({ 'vol-0a': 'keep' });
  });

  test.each([
    [{}, 'delete'],
    [{ storageClass: { name: 'safe', reclaimPolicy: 'Retain' } }, 'keep'],
    [{ decision: 'stays' }, 'keep'],
    [{ state: 'lost' }, 'delete?'],
    [{ state: 'gone' }, 'delete?'],
    [{ uid: '234' }, undefined],
  ])("a disk named after an unbound claim's UID, with %j: %s", (more, expected) => {
    const claim = {
      namespace: 'pr-1',
      name: 'data',
      uid: '1234',
      decision: 'goes',
      state: 'pending',
    };
    const scope = scopeOf(['pr-1'], { unboundClaims: [{ ...claim, ...more }] });
    const findings = decide(scope, disk({ CSIVolumeName: 'pvc-1234' }));
    expect(decisions(findings)['vol-0a']).toBe(expected);
  });

  test('an attached disk waits for the end of the cluster', () => {
    expect(decide({ ...whole, volumes: [pv('goes')] }, disk(csi, ['i-1']))).toMatchObject([
      { phase: 'leftovers' },
    ]);
  });
});

describe('EKS', () => {
  const part = (id: string, status = 'ACTIVE', tags = {}) => ({ ...item(id, tags), status });
  const karpenter = {
    ...item('i-1', { ...OWNED, 'karpenter.sh/nodepool': 'x' }),
    state: 'running',
  };
  const world = (cluster: Partial<EksCluster> = {}) => ({
    cluster: { ...part('dev'), uid: 'dev@1', deletionProtection: false, ...cluster },
    nodeGroups: [part('nodes')],
    fargateProfiles: [part('a'), part('b', 'DELETING')],
    instances: [karpenter],
  });

  test('protection comes first, then node groups, profiles in turn, and the cluster', () => {
    const findings = decide(whole, world({ deletionProtection: true }));
    const lift = 'dev@1#deletion-protection';
    expect(findings[0]).toMatchObject({
      decision: 'edit',
      phase: 'cluster',
      needs: { kind: 'lift-protection' },
    });
    expect(['nodes', 'b', 'a', 'dev@1'].map((uid) => firstOf(findings, uid))).toEqual([
      [lift],
      [lift],
      [lift, 'b'],
      [lift, 'nodes', 'b', 'a'],
    ]);
  });

  test('nothing of the cluster is found for a namespace, or among orphans', () => {
    expect([decide(scopeOf(['pr-1']), world()), decide(scopeOf('all'), world())]).toEqual([[], []]);
  });

  test('a protection tag on the cluster or a node group refuses its deletion, and keeps all its nodes', () => {
    expect(decisions(decide(whole, world({ tags: { 'unwind/protect': 'true' } })))).toEqual({
      'dev@1': 'refuse',
      'i-1': 'keep',
    });
    const nodeGroups = [part('gpu', 'ACTIVE', { 'unwind/retain': 'true' })];
    expect(decisions(decide(whole, world(), { nodeGroups }))).toEqual({
      gpu: 'keep',
      'dev@1': 'refuse',
      'i-1': 'keep',
    });
  });

  test('with a replacement in its place, nothing at all is deleted', () => {
    const remembered = decide(whole, world());
    const findings = decide(
      { ...whole, remembered },
      world({ uid: 'dev@2' }),
      stack('a', stackTags('pr-1/web')),
    );
    expect(decisions(findings)).toEqual({ 'dev@2': 'refuse' });
  });

  test('an interface goes only when it is loose and its instance is terminated', () => {
    const eni = (id: string, cluster: string, state?: string, status = 'available') => ({
      ...item(id, {
        'cluster.k8s.amazonaws.com/name': cluster,
        'node.k8s.amazonaws.com/instance_id': 'i-1',
      }),
      status,
      instance: state ? { ...karpenter, state } : undefined,
    });
    const interfaces = [
      eni('ended', 'dev', 'terminated'),
      eni('forgotten', 'dev'),
      eni('attaching', 'dev', 'running'),
      eni('attached', 'dev', 'terminated', 'in-use'),
      eni('other', 'dev-2', 'terminated'),
    ];
    expect(decisions(decide(whole, { interfaces }))).toEqual({
      ended: 'delete',
      forgotten: 'delete',
      attaching: 'keep',
    });
  });
});
