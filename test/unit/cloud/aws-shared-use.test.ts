import { Ledger } from '../../../model/execution/ledger.ts';
import { noLongerOwned } from '../../../model/execution/observation.ts';
import {
  balancer,
  decisions,
  firstOf,
  item,
  decide,
  OWNED,
  route,
  securityGroup,
  stackTags,
  targetGroup,
} from '../../support/aws-inventory.ts';
import { exposure, scopeOf } from '../../support/exposures.ts';

describe("a Gateway's balancer", () => {
  const tags = (resource) => stackTags('edge/public', resource, 'gateway.k8s.aws.alb');
  const gateway = exposure('goes', 'Gateway edge/public');
  const inventory = (groupTags = tags('edge/public:shop-web:HTTPRoute-shop-web:80')) => ({
    balancers: [
      balancer('lb', tags('LoadBalancer'), {
        routes: [route('rule', ['tg'], ['shop.example.com'])],
      }),
    ],
    targetGroups: [targetGroup('tg', groupTags, ['lb'])],
  });
  const withUser = (user, groupTags?) =>
    decide(scopeOf(['edge'], { exposures: [gateway, user] }), inventory(groupTags));

  test.each([
    ['the tag of a target group', exposure('stays', 'HTTPRoute shop/web')],
    ['the host of a rule', exposure('stays', 'GRPCRoute a/b', { hostnames: ['shop.example.com'] })],
    ['a binding', exposure('stays', 'TargetGroupBinding shop/tg', { targetGroupArn: 'tg' })],
  ])('needs approval before anything starts, when %s shows an outside user', (_, user) => {
    const findings = withUser(user);
    expect(findings[0].needs).toMatchObject({
      kind: 'delete-shared',
      gate: true,
      reason: expect.stringContaining(`${user.namespace}/${user.name}`),
    });
    expect(Object.values(decisions(findings))).not.toContain('delete');
  });

  test('needs no approval for its own routes, or for a route that it does not serve', () => {
    for (const user of [
      exposure('goes', 'HTTPRoute shop/web'),
      exposure('stays', 'HTTPRoute shop/api'),
    ])
      expect(decisions(withUser(user))).toEqual({ lb: 'delete', tg: 'delete' });
  });

  test("is kept from its controller too when it serves another stack's target group", () => {
    const [found] = withUser(exposure('stays', 'Ingress shop/web'), stackTags('shop/web'));
    expect(found).toMatchObject({ decision: 'keep', retained: true, owners: [{ name: 'public' }] });
  });
});

describe('a frontend NLB', () => {
  const member = (decision, path) =>
    exposure(decision, path, { finalizers: ['group.ingress.k8s.aws/team'] });
  const inventory = (nlbTags = {}, rules = []) => ({
    balancers: [
      balancer('alb', stackTags('team', 'LoadBalancer'), {
        routes: [route('rule', ['tg']), ...rules],
      }),
      balancer(
        'nlb',
        { ...stackTags('team', 'FrontendNlb'), ...nlbTags },
        { routes: [route(undefined, ['front'])] },
      ),
    ],
    targetGroups: [
      targetGroup('tg', stackTags('team', 'pr-1/web-web:80'), ['alb']),
      targetGroup('front', stackTags('team', 'FrontendNlb-tg-TCP-80'), ['nlb']),
    ],
  });
  const ours = scopeOf(['pr-1'], { exposures: [member('goes', 'Ingress pr-1/web')] });

  test.each([
    ['exists', ours],
    ['is gone', scopeOf(['pr-1'])],
  ])('goes first, then its target group, then the ALB, when the only Ingress %s', (_, scope) => {
    const findings = decide(scope, inventory());
    expect(decisions(findings)).toEqual({
      alb: 'delete',
      nlb: 'delete',
      tg: 'delete',
      front: 'delete',
    });
    expect(['front', 'alb'].map((uid) => firstOf(findings, uid))).toEqual([['nlb'], ['front']]);
  });

  test('stays with an ALB that stays, and keeps an ALB when it is retained itself', () => {
    const shared = { ...ours, exposures: [...ours.exposures, member('stays', 'Ingress pr-2/web')] };
    for (const findings of [
      decide(shared, inventory()),
      decide(ours, inventory({}, [route('by-hand', [], ['other.example.com'])])),
      decide(ours, inventory({ 'unwind/retain': 'true' })),
    ]) {
      const { front = 'keep', ...others } = decisions(findings);
      expect({ front, ...others }).toEqual({
        alb: 'keep',
        nlb: 'keep',
        front: 'keep',
        rule: 'delete',
        tg: 'delete',
      });
    }
  });

  test('does not wait for its own target group, whatever its resource tag says', () => {
    const findings = decide(ours, inventory(stackTags('team', 'LoadBalancer')));
    expect(['nlb', 'front', 'alb'].map((uid) => firstOf(findings, uid))).toEqual([
      [],
      ['nlb'],
      ['front'],
    ]);
  });

  test("of a neighbour's group is not found", () => {
    expect(decide(scopeOf(['pr-2']), inventory())).toEqual([]);
  });
});

describe("the security group of a Service's NLB", () => {
  const description = '[k8s] Managed SecurityGroup for LoadBalancer';
  // The first ten digits of sha256("kubernetes" + "web" + "pr-1" + "1234").
  const name = 'k8s-pr1-web-a93d11ff09';
  const groups = { securityGroups: [{ ...securityGroup('sg', OWNED), name, description }] };
  const nlb = (service) => ({
    balancers: [
      balancer(
        'nlb',
        { ...OWNED, 'kubernetes.io/service-name': service },
        { securityGroups: ['sg'] },
      ),
    ],
  });
  const withService = (decision, uid) =>
    scopeOf(['pr-1'], { exposures: [exposure(decision, 'Service pr-1/web', { uid })] });

  test('goes when its name holds the hash of the UID, or when the NLB of that Service uses it', () => {
    expect(decisions(decide(withService('goes', '1234'), groups))).toEqual({ sg: 'delete' });
    expect(decisions(decide(scopeOf(['pr-1']), groups, nlb('pr-1/web')))).toEqual({
      nlb: 'delete',
      sg: 'delete',
    });
  });

  test('goes on the same proof under another description, and never without that proof', () => {
    const plain = { securityGroups: [{ ...securityGroup('sg', OWNED), name }] };
    expect(decisions(decide(withService('goes', '1234'), plain)).sg).toBe('delete');
    expect(decisions(decide(scopeOf(['pr-1']), plain, nlb('pr-1/web'))).sg).toBe('delete');
    expect(decisions(decide(scopeOf(['pr-1']), plain, nlb('pr-1/api'))).sg).toBe('keep');
    expect(decide(withService('goes', '5678'), plain)).toEqual([]);
    expect(decisions(decide(scopeOf('all', { wholeCluster: true }), plain))).toEqual({
      sg: 'keep',
    });
    const handMade = { securityGroups: [{ ...plain.securityGroups[0], name: 'k8s-pr1-web-vpn' }] };
    expect(decisions(decide(scopeOf(['pr-1']), handMade, nlb('pr-1/web'))).sg).toBe('keep');
  });

  test('is named and kept when only its name fits, or when another Service borrows it', () => {
    expect(decisions(decide(withService('goes', '5678'), groups))).toEqual({ sg: 'keep' });
    expect(decisions(decide(withService('stays', '1234'), groups))).toEqual({ sg: 'keep' });
    expect(decisions(decide(scopeOf(['pr-1']), groups, nlb('pr-1/api'))).sg).toBe('keep');
    expect(decide(scopeOf(['pr-12']), groups, nlb('pr-1/web'))).toEqual([]);
  });
});

test("EKS's own security group goes only with its cluster, and an untagged interface in it is asked about", () => {
  const group = (cluster) =>
    securityGroup(`eks-cluster-sg-${cluster}-1`, { 'aws:eks:cluster-name': cluster });
  const eni = {
    ...item('eni', { 'node.k8s.amazonaws.com/instance_id': 'i-1' }),
    status: 'available',
    securityGroups: ['eks-cluster-sg-dev-1'],
  };
  const inventory = { securityGroups: [group('dev'), group('dev-2')], interfaces: [eni] };
  const whole = scopeOf('all', { wholeCluster: true });
  const remembered = decide(whole, inventory);
  expect(decisions(decide({ ...whole, remembered }, inventory))).toEqual({
    'eks-cluster-sg-dev-1': 'delete',
    eni: 'delete?',
  });
  expect(decide(scopeOf('all'), inventory)).toEqual([]);
});

test('a planned rule goes with its balancer, once the last other member has left the group', () => {
  const member = (decision, path) =>
    exposure(decision, path, { finalizers: ['group.ingress.k8s.aws/team'] });
  const inventory = {
    balancers: [balancer('alb', stackTags('team'), { routes: [route('rule', ['tg'])] })],
    targetGroups: [targetGroup('tg', stackTags('team', 'pr-1/web-web:80'), ['alb'])],
  };
  const ours = member('goes', 'Ingress pr-1/web');
  const exposures = [ours, member('stays', 'Ingress pr-2/web')];
  const remembered = decide(scopeOf(['pr-1'], { exposures }), inventory);
  expect(decisions(remembered)).toEqual({ alb: 'keep', rule: 'delete', tg: 'delete' });

  const findings = decide(scopeOf(['pr-1'], { exposures: [ours], remembered }), inventory);
  const ledger = new Ledger([{ at: 1, seen: remembered.slice(1).map((it) => it.resource) }]);
  expect(decisions(findings).alb).toBe('delete');
  expect(noLongerOwned({ findings, alive: new Set(['rule', 'tg']) }, ledger)).toEqual([]);
});
