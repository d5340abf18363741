import * as fc from 'fast-check';
import { defaultBalancerName } from '../../../model/cloud/balancer-name.ts';
import {
  balancer,
  decisions,
  firstOf,
  groupRule,
  item,
  decide,
  OWNED,
  route,
  securityGroup,
  stack,
  stackTags,
  targetGroup,
} from '../../support/aws-inventory.ts';
import { exposure, scopeOf } from '../../support/exposures.ts';

const pr1 = scopeOf(['pr-1']);
const web = stackTags('pr-1/web');
const all = (decision: string) => ({ 'a-lb': decision, 'a-tg': decision, 'a-sg': decision });

const SPELLINGS: Record<string, (namespace: string) => Record<string, string>> = {
  'an Ingress': (ns) => stackTags(`${ns}/web`),
  'a Service': (ns) => stackTags(`${ns}/web`, undefined, 'service.k8s.aws'),
  "a Gateway's ALB": (ns) => stackTags(`${ns}/web`, undefined, 'gateway.k8s.aws.alb'),
  "a Gateway's NLB": (ns) => stackTags(`${ns}/web`, undefined, 'gateway.k8s.aws.nlb'),
  'version 1': (ns) => ({
    'ingress.k8s.aws/cluster': 'dev',
    'kubernetes.io/namespace': ns,
    'kubernetes.io/ingress-name': 'web',
    'kubernetes.io/service-name': 'web',
  }),
  'the cloud provider': (ns) => ({ ...OWNED, 'kubernetes.io/service-name': `${ns}/web` }),
  'an old cloud provider': (ns) => ({
    KubernetesCluster: 'dev',
    'kubernetes.io/service-name': `${ns}/web`,
  }),
};

test.each(Object.entries(SPELLINGS))("the tags of %s take pr-1's and not pr-12's", (_, tags) => {
  const findings = decide(pr1, stack('a', tags('pr-1')), stack('b', tags('pr-12')));
  expect(decisions(findings)).toEqual(all('delete'));
  expect([firstOf(findings, 'a-tg'), firstOf(findings, 'a-sg')]).toEqual([['a-lb'], ['a-lb']]);
  expect(findings[0]?.owners).toMatchObject([{ namespace: 'pr-1', name: 'web' }]);
});

test('whatever the names, exactly what is tagged for this cluster and namespace is found', async () => {
  const namespace = fc.stringMatching(/^pr-[12-]{0,2}[12]$/);
  const made = fc.record({
    namespace,
    cluster: fc.constantFrom('dev', 'dev-2', 'de', 'Dev'),
    spelling: fc.constantFrom(...Object.values(SPELLINGS)),
  });
  const property = fc.property(namespace, fc.array(made), (going, stacks) => {
    const parts = stacks.map((it, i) => {
      const tags = JSON.stringify(it.spelling(it.namespace)).replace(
        /(["/])dev"/g,
        `$1${it.cluster}"`,
      );
      return stack(`${i}`, JSON.parse(tags));
    });
    const expected = stacks.flatMap((it, i) =>
      it.namespace === going && it.cluster === 'dev' ? [`${i}-lb`, `${i}-tg`, `${i}-sg`] : [],
    );
    const found = decisions(decide(scopeOf([going]), ...parts));
    expect(found).toEqual(Object.fromEntries(expected.map((uid) => [uid, 'delete'])));
  });
  await fc.assert(property, { seed: 1, numRuns: 300 });
});

test.each([{}, OWNED, { 'elbv2.k8s.aws/cluster': 'dev' }, { 'eks:eks-cluster-name': 'dev' }])(
  'nothing of any type that is tagged only %j goes, even with the whole cluster',
  (tags) => {
    const findings = decide(scopeOf('all', { wholeCluster: true }), stack('k8s-pr1-web', tags), {
      classicBalancers: [balancer('classic', tags, { kind: 'ClassicLoadBalancer' })],
      volumes: [{ ...item('vol-1', tags), attachedTo: [] }],
      instances: [{ ...item('i-1', tags), state: 'running' }],
      interfaces: [{ ...item('eni-1', tags), status: 'available' }],
    });
    expect(findings.filter(({ decision }) => decision !== 'keep')).toEqual([]);
  },
);

test('target groups and security groups are found when the balancer is gone', () => {
  const { targetGroups, securityGroups } = stack('a', web);
  expect(decisions(decide(pr1, { targetGroups, securityGroups }))).toEqual({
    'a-tg': 'delete',
    'a-sg': 'delete',
  });
});

describe('a balancer stays, with all that it needs,', () => {
  const clusterCreatedAt = '2026-03-01T12:00:00Z';
  const scope = { ...pr1, clusterCreatedAt };
  test.each([
    ['when retained', { tags: { ...web, 'unwind/retain': 'true' } }],
    ['when tagged as shared', { tags: { ...web, 'kubernetes.io/cluster/dev': 'shared' } }],
    [
      'when another cluster tagged it too',
      { tags: { ...web, 'kubernetes.io/cluster/b': 'owned' } },
    ],
    ['in another VPC', { vpcId: 'vpc-2' }],
    ['when clearly older than the cluster', { createdAt: '2026-03-01T10:00:00Z' }],
  ])('%s', (_, change) => {
    const findings = decide(scope, stack('a', web, change));
    expect(decisions(findings)).toEqual(all('keep'));
    expect(findings[0]?.keepsDns).toBe(true);
  });

  test('when its owner stays, even after the cluster is gone', () => {
    const exposures = [exposure('stays', 'Ingress pr-1/web')];
    const remembered = decide({ ...pr1, exposures }, stack('a', web));
    expect(decisions(remembered)).toEqual(all('keep'));
    const later = scopeOf('all', { wholeCluster: true, remembered });
    expect(decisions(decide(later, stack('a', web)))).toEqual(all('keep'));
  });

  test('when a neighbour uses its address or its target group', () => {
    for (const user of [
      exposure('stays', 'HTTPRoute pr-12/web', { addresses: ['A-LB.elb'] }),
      exposure('stays', 'TargetGroupBinding pr-12/web', { targetGroupArn: 'a-tg' }),
    ]) {
      expect(decisions(decide({ ...pr1, exposures: [user] }, stack('a', web)))).toEqual(
        all('keep'),
      );
    }
  });

  test('but not for a small difference of clocks, nor when this cluster adopted it', () => {
    const recent = stack('a', web, { createdAt: '2026-03-01T11:58:00Z' });
    expect(decisions(decide(scope, recent))).toEqual(all('delete'));
    const exposures = [exposure('goes', 'Ingress pr-1/web', { addresses: ['a-lb.elb'] })];
    const adopted = stack('a', web, { createdAt: '2025-01-01T00:00:00Z' });
    expect(decisions(decide({ ...scope, exposures }, adopted))).toEqual(all('delete'));
  });
});

test('a protect tag refuses only what would otherwise go', () => {
  const guarded = stack('a', { ...web, 'unwind/protect': 'true' });
  expect(decisions(decide(pr1, guarded))['a-lb']).toBe('refuse');
  const orphans = scopeOf('all', { exposures: [exposure('stays', 'Ingress pr-1/web')] });
  expect(decisions(decide(orphans, guarded))).toEqual(all('keep'));
});

test("a balancer that also serves another cluster's target group loses only our rule", () => {
  const routes = [route('ours', ['tg']), route('theirs', ['other'])];
  const findings = decide(pr1, {
    balancers: [balancer('lb', web, { routes })],
    targetGroups: [
      targetGroup('tg', web),
      targetGroup('other', { 'elbv2.k8s.aws/cluster': 'blue' }),
    ],
  });
  expect(decisions(findings)).toEqual({ lb: 'keep', ours: 'delete', tg: 'delete' });
});

test('a hand-made or retained target group stays, and does not hold our own balancer', () => {
  const findings = decide(pr1, {
    balancers: [balancer('lb', web, { routes: [route('r', ['tg', 'manual', 'retained'])] })],
    targetGroups: [
      targetGroup('tg', web),
      targetGroup('manual'),
      targetGroup('retained', { ...web, 'unwind/retain': 'true' }),
    ],
  });
  expect(decisions(findings)).toEqual({
    lb: 'delete',
    tg: 'delete',
    manual: 'keep',
    retained: 'keep',
  });
});

test("Auto Mode's undocumented tags need approval, unless the whole cluster goes", () => {
  const auto = (value: string) =>
    stack('a', { 'eks:eks-cluster-name': 'dev', 'service.eks.amazonaws.com/stack': value });
  expect(decisions(decide(pr1, auto('pr-1/web')))).toEqual(all('delete?'));
  expect(decide(pr1, auto('pr-1_web'))).toEqual([]);
  expect(decisions(decide(scopeOf('all', { wholeCluster: true }), auto('pr-1_web')))).toEqual(
    all('delete'),
  );
});

test('orphans are what has no live owner of the same kind', () => {
  const exposures = [exposure('stays', 'Ingress pr-1/web'), exposure('stays', 'Service pr-2/web')];
  const findings = decide(
    scopeOf('all', { exposures }),
    stack('a', web),
    stack('b', stackTags('pr-2/web')),
  );
  expect(decisions(findings)).toEqual({
    ...all('keep'),
    'b-lb': 'delete',
    'b-tg': 'delete',
    'b-sg': 'delete',
  });
});

describe('security groups', () => {
  const ruleIn = (holder: string, peer: string) => `${holder}_ingress_tcp_80_80_${peer}`;

  test('the backend group goes only after the whole cluster', () => {
    const backend = securityGroup('backend', {
      'elbv2.k8s.aws/cluster': 'dev',
      'elbv2.k8s.aws/resource': 'backend-sg',
    });
    const world = {
      balancers: [balancer('lb', web, { securityGroups: ['backend'] })],
      securityGroups: [backend],
    };
    expect(decisions(decide(pr1, world)).backend).toBe('keep');
    expect(decisions(decide(scopeOf('all'), world)).backend).toBe('keep');
    expect(decide(scopeOf('all', { wholeCluster: true }), world)[1]).toMatchObject({
      decision: 'delete',
      phase: 'leftovers',
    });
  });

  test("the nodes' rules that name one go first, and a stranger's need approval", () => {
    const securityGroups = [
      securityGroup('nodes', OWNED, [groupRule('a-sg'), groupRule('b-sg')]),
      securityGroup('db', {}, [groupRule('a-sg')]),
    ];
    const findings = decide(pr1, stack('a', web), { securityGroups });
    const [nodes, db] = [ruleIn('nodes', 'a-sg'), ruleIn('db', 'a-sg')];
    expect(decisions(findings)).toEqual({ ...all('delete'), [nodes]: 'delete', [db]: 'delete?' });
    expect(firstOf(findings, 'a-sg')).toEqual(['a-lb', nodes, db]);
  });

  test('one that a protected group names stays, and the rules that name it', () => {
    const securityGroups = [
      securityGroup('db', { 'unwind/protect': 'true' }, [groupRule('a-sg')]),
      securityGroup('nodes', OWNED, [groupRule('a-sg')]),
    ];
    expect(decisions(decide(pr1, stack('a', web), { securityGroups }))).toEqual({
      ...all('delete'),
      'a-sg': 'keep',
      [ruleIn('db', 'a-sg')]: 'keep',
    });
  });

  test('one that an annotation names stays, even once the annotation is gone', () => {
    const annotations = { 'alb.ingress.kubernetes.io/security-groups': 'other, a-sg' };
    const exposures = [exposure('goes', 'Ingress pr-1/web', { annotations })];
    const remembered = decide({ ...pr1, exposures }, stack('a', web));
    const later = { ...pr1, remembered, exposures: [exposure('stays', 'Service default/x')] };
    expect(decisions(decide(later, stack('a', web)))).toEqual({ ...all('delete'), 'a-sg': 'keep' });
  });

  test("a classic balancer's group is known by its description when the balancer is gone", () => {
    const classic = (name: string, service: string) => ({
      ...securityGroup(`k8s-elb-${name}`, OWNED),
      description: `Security group for Kubernetes ELB ${name} (${service})`,
    });
    const securityGroups = [classic('a1', 'pr-1/web'), classic('a2', 'pr-12/web')];
    expect(decisions(decide(pr1, { securityGroups }))).toEqual({ 'k8s-elb-a1': 'delete' });
  });

  test("an NLB's node rules are known by the Service's UID when the balancer is gone", () => {
    const uid = '0a1b2c3d-0000-4000-8000-123456789abc';
    expect(defaultBalancerName(uid)).toBe('a0a1b2c3d000040008000123456789ab');
    const rules = [
      groupRule('10.0.0.0/8', `kubernetes.io/rule/nlb/health=${defaultBalancerName(uid)}`),
      groupRule('10.1.0.0/16', 'kubernetes.io/rule/nlb/client=aother'),
      groupRule('0.0.0.0/0', 'kubernetes.io/rule/nlb/mtu'),
    ];
    const scope = { ...pr1, exposures: [exposure('goes', 'Service pr-1/web', { uid })] };
    const findings = decide(scope, { securityGroups: [securityGroup('nodes', OWNED, rules)] });
    expect(decisions(findings)).toEqual({ [ruleIn('nodes', '10.0.0.0/8')]: 'delete' });
  });
});
