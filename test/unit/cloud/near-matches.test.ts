import { awsListing } from '../../../activities/providers/aws/ownership/near-matches.ts';
import { azureListing } from '../../../activities/providers/azure/ownership/near-matches.ts';
import { findNearMatches } from '../../../model/cloud/near-matches.ts';
import { balancer, emptyInventory, item, stack, stackTags } from '../../support/aws-inventory.ts';
import { decideRecords, published } from '../../support/dns-records.ts';
import { scopeOf } from '../../support/exposures.ts';

const UID = '0a1b2c3d-0000-4000-8000-00000000abcd';
const OTHER_UID = '99999999-0000-4000-8000-00000000abcd';

function user(path, more = {}) {
  const [kind, namespace, name] = path.split(/[ /]/);
  const bare = { addresses: [], hostnames: [], zones: [], hasFinalizer: true };
  return { kind, namespace, name, uid: UID, ...bare, ...more };
}
const ingress = (...addresses) =>
  user('Ingress pr-1/web', { addresses, hostnames: ['web.ex.com'] });
const volume = (handle, zones = []) =>
  user('PersistentVolume pr-1/data', { addresses: [handle], zones });

function messages(listing, users, findings = []) {
  const inScope = ({ namespace }) => namespace === 'pr-1';
  return findNearMatches(listing, { users, inScope, namespaces: ['pr-1'], findings }).map(
    ({ message }) => message,
  );
}

describe('on AWS', () => {
  const listing = (inventory, clusterName = 'dev-eks') =>
    awsListing(
      { ...emptyInventory(), ...inventory },
      { account: 'main', clusterName },
      { accountId: '123456789012', region: 'us-east-1' },
    );
  const theirs = stack('web', stackTags('pr-1/web'));
  const ours = (path) => ({ ...stackTags(path), 'elbv2.k8s.aws/cluster': 'dev-eks' });
  const disk = (uid) => ({
    ...item('vol-1', {
      'kubernetes.io/cluster/dev': 'owned',
      'kubernetes.io/created-for/pvc/namespace': 'pr-1',
      'kubernetes.io/created-for/pvc/name': 'data',
      CSIVolumeName: `pvc-${uid}`,
    }),
    attachedTo: [],
  });

  test.each([
    ['the address in its status', [ingress('web-lb.elb')]],
    ['its name, when it has no address yet', [ingress()]],
    ['its namespace, when it no longer exists', []],
  ])("another cluster name on an Ingress's resources is found by %s", (_, users) => {
    expect(messages(listing(theirs), users)).toEqual(
      ['LoadBalancer web-lb', 'TargetGroup web-tg', 'SecurityGroup web-sg'].map((subject) =>
        expect.stringContaining(
          `${subject} is tagged for Ingress pr-1/web and has the cluster name "dev", but cloud.clusterName is "dev-eks".`,
        ),
      ),
    );
  });

  test('the right cluster name gives no near match', () => {
    expect(messages(listing(theirs, 'dev'), [ingress('web-lb.elb')])).toEqual([]);
  });

  test("another cluster's Ingress of the same name is told apart by the address", () => {
    expect(messages(listing(theirs), [ingress('10.0.0.1')])).toEqual([]);
  });

  test("a name alone raises no alarm once a neighbour's balancer confirms the cluster name", () => {
    const balancers = [...theirs.balancers, balancer('shop', ours('shop/web'))];
    const neighbour = user('Ingress shop/web', { addresses: ['shop.elb'] });
    expect(messages(listing({ balancers }), [ingress(), neighbour])).toEqual([]);
    expect(messages(listing({ balancers }), [neighbour])).toEqual([]);
    expect(messages(listing({ balancers }), [ingress('web-lb.elb'), neighbour])).toHaveLength(1);
  });

  test("an IngressGroup's balancer and an untagged one are found by their address", () => {
    const balancers = [balancer('team', stackTags('team')), balancer('bare', {})];
    expect(messages(listing({ balancers }), [ingress('team.elb', 'bare.elb')])).toEqual([
      expect.stringContaining('team serves Ingress pr-1/web and has the cluster name "dev"'),
      expect.stringContaining('bare serves Ingress pr-1/web and has no cluster name'),
    ]);
  });

  test("a disk is found, or told apart, by its claim's UID", () => {
    const claim = user('PersistentVolumeClaim pr-1/data');
    expect(messages(listing({ volumes: [disk(UID)] }), [claim])).toEqual([
      expect.stringContaining('Volume vol-1 is tagged for PersistentVolumeClaim pr-1/data'),
    ]);
    expect(messages(listing({ volumes: [disk(OTHER_UID)] }), [claim])).toEqual([]);
  });

  test.each([
    ingress('k8s-web-1.eu-west-1.elb.amazonaws.com'),
    ingress('k8s-web-1.elb.eu-west-1.amazonaws.com'),
    volume('aws://eu-west-1b/vol-0a'),
    volume('vol-0a', ['eu-west-1b']),
  ])('$addresses is in another region', (object) => {
    expect(messages(listing({}), [object])).toEqual([
      expect.stringMatching(/is in the region eu-west-1, but .* \(123456789012, us-east-1\)/),
    ]);
  });

  test('an address that is not listed is doubted only in an account with no trace of the cluster', () => {
    const object = ingress('k8s-web-1.us-east-1.elb.amazonaws.com');
    const deleted = { decision: 'delete', resource: {}, owners: [], addresses: object.addresses };
    expect(messages(listing({}), [object])).toEqual([expect.stringContaining('is not in the')]);
    expect(messages(listing({}), [object], [deleted])).toEqual([]);
    expect(messages(listing({ balancers: [balancer('x', ours('a/b'))] }), [object])).toEqual([]);
  });
});

describe('on Azure', () => {
  const group = '/subscriptions/one/resourceGroups/nodes';
  const site = { account: 'az', clusterName: 'dev-k8s', group, aks: false };
  const listing = (ips = [], balancers = []) =>
    azureListing(site, '/subscriptions/one', { ips, balancers }, []);
  const prefix = (uid) => `a${uid.replaceAll('-', '')}`.slice(0, 32);
  const ip = (uid) => ({
    id: `${group}/ip`,
    name: `dev-${prefix(uid)}`,
    tags: { 'k8s-azure-service': 'pr-1/web', 'k8s-azure-cluster-name': 'dev' },
    properties: { ipAddress: '198.51.100.1' },
  });
  const service = (...addresses) => user('Service pr-1/web', { addresses });

  test("an IP with another cluster name is found, or told apart, by its Service's UID", () => {
    expect(messages(listing([ip(UID)]), [service()])).toEqual([
      expect.stringContaining('has the cluster name "dev", but cloud.clusterName is "dev-k8s"'),
    ]);
    expect(messages(listing([ip(OTHER_UID)]), [service()])).toEqual([]);
  });

  test("an internal frontend on another cluster's balancer is found by its address", () => {
    const frontend = { id: 'f', name: 'f', properties: { privateIPAddress: '10.0.0.4' } };
    const properties = { frontendIPConfigurations: [frontend] };
    const balancers = [{ id: 'b', name: 'dev-internal', properties }];
    expect(messages(listing([], balancers), [service('10.0.0.4')])).toEqual([
      expect.stringContaining('dev-internal/f serves Service pr-1/web'),
    ]);
  });

  test('an address outside the group, and a disk in another subscription, are named', () => {
    const objects = [service('198.51.100.7'), volume('/subscriptions/two/resourceGroups/a/disk')];
    expect(messages(listing(), objects)).toEqual([
      expect.stringContaining(
        '198.51.100.7 of Service pr-1/web is not in the resource group nodes',
      ),
      expect.stringContaining('is in the subscription two'),
    ]);
  });
});

describe('in DNS', () => {
  const { listing } = decideRecords(
    published('web.ex.com', 'ingress/pr-1/web', 'web.elb', 'other'),
    scopeOf(['pr-1']),
  );

  test('a record for this host, object and address with another owner id is named', () => {
    expect(messages(listing, [ingress('web.elb')])).toEqual([
      expect.stringContaining('has the owner id "other", but dns.ownerId is "dev"'),
    ]);
  });

  test("another cluster's record is told apart by its target, or by its name", () => {
    expect(messages(listing, [ingress('ours.elb')])).toEqual([]);
    expect(messages(listing, [user('Ingress pr-1/web', { hostnames: ['a.ex.com'] })])).toEqual([]);
  });
});
