// What a listing cannot show must not be taken for shown.
import { examineNearMatches } from '../../../activities/doctor/near-matches.ts';
import { awsListing } from '../../../activities/providers/aws/ownership/near-matches.ts';
import { joinCloud } from '../../../activities/providers/cloud.ts';
import { observeCloud } from '../../../activities/teardown/observe-cloud.ts';
import { manifest } from '../../../infra/lab/manifests.ts';
import { decideDns } from '../../../model/cloud/dns/decide.ts';
import { Ledger } from '../../../model/execution/ledger.ts';
import { toExposure } from '../../../model/kubernetes/exposures.ts';
import { unboundClaims } from '../../../model/planning/unbound-claims.ts';
import {
  balancer,
  decide,
  decisions,
  emptyInventory,
  item,
  OWNED,
  route,
  securityGroup,
  stackTags,
} from '../../support/aws-inventory.ts';
import { decideRecords, published } from '../../support/dns-records.ts';
import { exposure, scopeOf } from '../../support/exposures.ts';
import { memoryApi } from '../../support/memory-api.ts';
import { custom, environmentOf, objectOf } from '../../support/planning.ts';

const WEST = 'web-1.eu-west-1.elb.amazonaws.com';
const pr1 = scopeOf(['pr-1']);
const listingOf = (...balancers) =>
  awsListing(
    { ...emptyInventory(), balancers },
    { account: 'main', clusterName: 'dev' },
    { accountId: '123456789012', region: 'us-east-1' },
  );
const environment = (...objects) =>
  environmentOf([manifest('v1', 'Namespace', 'pr-1'), ...objects]);

describe('an Ingress with no address', () => {
  const ingress = (finalizers = ['ingress.k8s.aws/resources']) =>
    manifest('networking.k8s.io/v1', 'Ingress', 'pr-1/web', { metadata: { finalizers } });
  const inZone = (zone) => ({ metadata: { labels: { 'topology.kubernetes.io/zone': zone } } });
  const node = (zone) => manifest('v1', 'Node', zone, inZone(zone));
  const neighbour = balancer('shop', stackTags('shop/web'));

  async function said(objects, { listing = listingOf(), findings = [], owned = true } = {}) {
    const ledger = new Ledger([{ at: 1, findings }]);
    const sources = { env: environment(...objects), kept: new Map(), ledger };
    const observed = { listings: [listing], findings: [] };
    const { nearMatches } = await observeCloud(async () => observed, pr1, sources);
    return nearMatches.filter(({ ownerUid }) => !!ownerUid === owned).map((it) => it.message);
  }

  test('is doubted, with what was searched, where nothing of the cluster is found', async () => {
    expect(await said([ingress()])).toEqual([
      expect.stringMatching(/pr-1\/web.* main \(123456789012, us-east-1\).* the cluster "dev"/),
    ]);
  });

  test('is not doubted once something of it or its cluster was found, or if nothing guards a balancer', async () => {
    const findings = decide(pr1, { balancers: [balancer('lb', stackTags('pr-1/web'))] });
    expect(await said([ingress()], { findings })).toEqual([]);
    expect(await said([ingress()], { listing: listingOf(neighbour) })).toEqual([]);
    expect(await said([ingress(['example.com/cleanup'])])).toEqual([]);
  });

  test.each([
    ["a node's labels", [node('eu-west-1a')], []],
    [
      "a node's provider id",
      [manifest('v1', 'Node', 'n', { spec: { providerID: 'aws:///eu-west-1a/i-0a' } })],
      [],
    ],
    [
      "a volume's zone",
      [
        manifest('v1', 'PersistentVolume', 'pv', {
          ...inZone('eu-west-1a'),
          spec: { csi: { driver: 'ebs.csi.aws.com', volumeHandle: 'vol-0a' } },
        }),
      ],
      [],
    ],
    [
      'its deleted DNS record',
      [],
      decideRecords(published('web.ex.com', undefined, WEST), pr1).findings,
    ],
  ])('is placed in another region by %s, despite a namesake here', async (_, more, findings) => {
    expect(await said([ingress(), ...more], { findings, listing: listingOf(neighbour) })).toEqual([
      expect.stringMatching(/pr-1\/web.*us-east-1.*the region eu-west-1/),
    ]);
  });

  test('makes doctor warn, with the region of a node that is read for its provider id', async () => {
    const west = manifest('v1', 'Node', 'n', { spec: { providerID: 'aws:///eu-west-1a/i-0a' } });
    const cloud = { observe: async () => ({ listings: [listingOf()], findings: [] }) };
    const examine = (...objects) => {
      const api = memoryApi(objects);
      const call = async (path) => (path === '/api/v1/nodes/n' ? west : api.call(path));
      return examineNearMatches({ ...api, call }, cloud);
    };
    const warning = (text) => ({ status: 'warning', detail: expect.stringContaining(text) });
    expect(await examine(ingress())).toMatchObject(warning('the cluster "dev"'));
    expect(await examine(west)).toMatchObject(warning('nodes are in the region eu-west-1'));
    expect(await examine(west, node('us-east-1a'))).toMatchObject({ status: 'ok' });
  });

  test('nodes in another region are named with no object at all, unless some node is here', async () => {
    const west = node('eu-west-1a');
    expect(await said([west], { owned: false })).toEqual([expect.stringContaining('eu-west-1')]);
    expect(await said([west, node('us-east-1b')], { owned: false })).toEqual([]);
  });
});

describe('a plain record that no object vouches for', () => {
  const theirs = { ...stackTags('pr-1/web'), 'elbv2.k8s.aws/cluster': 'green' };
  const listing = listingOf(balancer('green', theirs), balancer('shared', stackTags('team')));
  const settings = { ownerId: 'dev', zones: ['ex.com'] };
  const decisionOn = (target, scope = pr1) => {
    const records = published('web.ex.com', undefined, target);
    return decisions(decideDns(records, [], scope, settings, { listing }).findings)['web.ex.com A'];
  };

  test.each([
    ['green.elb', 'delete?'],
    [WEST, 'delete?'],
    ['shared.elb', 'delete'],
    ['deleted-1.us-east-1.elb.amazonaws.com', 'delete'],
  ])('and that points at %s: %s', (target, expected) => {
    expect(decisionOn(target)).toBe(expected);
  });

  test("is asked about when its object has no address, and it points at another cluster's balancer", () => {
    const exposures = [exposure('goes', 'Ingress pr-1/web')];
    expect(decisionOn('green.elb', { ...pr1, exposures })).toBe('delete?');
  });
});

test("a record is not called deleted because its zone left the config and the zone's parent stayed", async () => {
  const records = published('web.sub.ex.com').map((it) => ({
    ...it,
    zone: 'sub.ex.com',
    resource: { ...it.resource, account: 'dev' },
  }));
  const observe = (zones, listed, scope) =>
    joinCloud({
      dns: {
        service: { list: async () => listed },
        settings: { account: 'dev', ownerId: 'dev', zones },
      },
    }).observe(scope, new AbortController().signal);
  const both = ['ex.com', 'sub.ex.com'];
  const { findings } = await observe(both, records, pr1);
  const later = { ...pr1, remembered: findings, tracked: findings.map((it) => it.resource) };

  expect((await observe(both, [], later)).absent.size).toBe(2);
  const { absent, notChecked } = await observe(['ex.com'], [], later);
  expect([...absent]).toEqual([]);
  expect(notChecked).toContainEqual(expect.stringContaining('web.sub.ex.com'));
});

describe("a cluster's security groups without EKS's tag", () => {
  const whole = scopeOf('all', { wholeCluster: true });
  const groups = {
    securityGroups: [
      securityGroup('sg-eks'),
      securityGroup('sg-nodes', OWNED),
      securityGroup('sg-shared', { 'kubernetes.io/cluster/dev': 'shared' }),
    ],
  };
  const cluster = { ...item('dev'), uid: 'dev', status: 'ACTIVE', securityGroupId: 'sg-eks' };

  test('the one that the cluster named goes after it, and another that it owned is named', () => {
    const remembered = decide(whole, groups, { cluster });
    expect(decisions(remembered)).toEqual({ dev: 'delete', 'sg-eks': 'delete' });
    expect(decisions(decide({ ...whole, remembered }, groups))).toEqual({
      'sg-eks': 'delete',
      'sg-nodes': 'keep',
    });
    expect(decide(pr1, groups, { cluster })).toEqual([]);
  });
});

describe("a pending claim's disk", () => {
  const volumes = [{ ...item('vol-0a', { CSIVolumeName: 'pvc-1234' }), attachedTo: [] }];
  const fast = manifest('storage.k8s.io/v1', 'StorageClass', 'fast');
  function findingsWith(storageClassName, classes = [], remembered = []) {
    const claim = manifest('v1', 'PersistentVolumeClaim', 'pr-1/data', {
      metadata: { uid: '1234' },
      spec: { storageClassName },
    });
    const claims = unboundClaims(environment(claim, ...classes), new Map(), [], []);
    return decide({ ...pr1, unboundClaims: claims, remembered }, { volumes });
  }

  test('is kept and named when its class cannot be read, even after the claim', () => {
    const remembered = findingsWith('fast');
    const kept = [{ decision: 'keep', reason: expect.stringContaining('StorageClass fast') }];
    const gone = [{ uid: '1234', decision: 'goes', state: 'gone' }];
    expect(remembered).toMatchObject(kept);
    expect(decide({ ...pr1, unboundClaims: gone, remembered }, { volumes })).toMatchObject(kept);
  });

  test('goes when it names no class, or its class said Delete before that went', () => {
    for (const findings of [
      findingsWith(''),
      findingsWith(undefined),
      findingsWith('fast', [], findingsWith('fast', [fast])),
    ])
      expect(decisions(findings)).toEqual({ 'vol-0a': 'delete' });
  });
});

test.each([
  [[{ name: 'public' }], 'delete'],
  [[{ namespace: 'edge', name: 'internal' }], 'delete'],
  [[{ name: 'other' }, { namespace: 'edge', name: 'public' }], 'delete?'],
  [[{ kind: 'ListenerSet', name: 'more' }], 'delete?'],
  [[null], 'delete?'],
])("a Gateway's balancer, with its host on an outside route of %j: %s", (parentRefs, expected) => {
  const spec = { parentRefs, hostnames: ['shop.ex.com'] };
  const outside = custom('HTTPRoute', 'shop/web', {}, { spec }, 'gateway.networking.k8s.io/v1');
  const exposures = [
    exposure('goes', 'Gateway edge/public'),
    toExposure(objectOf(outside), 'stays'),
  ];
  const tags = stackTags('edge/public', 'LoadBalancer', 'gateway.k8s.aws.alb');
  const balancers = [balancer('lb', tags, { routes: [route('rule', [], ['shop.ex.com'])] })];
  expect(decisions(decide(scopeOf(['edge'], { exposures }), { balancers })).lb).toBe(expected);
});
