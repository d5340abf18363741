import type { Balancer } from '../../../activities/providers/aws/ownership/inventory.ts';
import type { DnsRecord, Exposure } from '../../../model/cloud/findings.ts';
import { decisions, firstOf, item, decide, stack, stackTags } from '../../support/aws-inventory.ts';
import { decideRecords, published, record } from '../../support/dns-records.ts';
import { exposure, scopeOf } from '../../support/exposures.ts';

const web = stackTags('pr-1/web');
const neighbour = exposure('stays', 'Ingress pr-12/web');
const cloudDecisions = (decision: string) => ({
  'a-lb': decision,
  'a-tg': decision,
  'a-sg': decision,
});
const own = published('app.ex.com', 'ingress/pr-1/web', 'a-lb.elb');
const ownDecisions = (decision: string) => ({
  'app.ex.com A': decision,
  'a-app.ex.com TXT': decision,
});

function findingsFor(
  records: DnsRecord[],
  change: Partial<Balancer> = {},
  exposures: Exposure[] = [neighbour],
) {
  const scope = scopeOf(['pr-1'], { exposures });
  return decideRecords(records, scope, {}, decide(scope, stack('a', web, change))).findings;
}

test('a name goes before its balancer, and after the lifting of its protection', () => {
  const findings = findingsFor(own, { deletionProtection: true });
  const lift = 'a-lb#deletion-protection';
  expect([firstOf(findings, 'app.ex.com A'), firstOf(findings, 'a-lb')]).toEqual([
    [lift],
    [lift, 'app.ex.com A'],
  ]);
});

test('a retained balancer keeps its name', () => {
  const findings = findingsFor(own, { tags: { ...web, 'unwind/retain': 'true' } });
  expect(decisions(findings)).toEqual({ ...cloudDecisions('keep'), ...ownDecisions('keep') });
});

test('a hand-made record that points at it needs approval, before the controller may act', () => {
  const findings = findingsFor([
    record('www.ex.com', 'CNAME', 'dualstack.a-lb.elb'),
    record('b.ex.com', 'CNAME', 'xa-lb.elb'),
  ]);
  expect(decisions(findings)).toEqual({
    ...cloudDecisions('delete'),
    'www.ex.com CNAME': 'delete?',
  });
  expect(findings.at(-1)).toMatchObject({ beforeOwners: true, owners: [{ name: 'web' }] });
  expect(firstOf(findings, 'a-lb')).toEqual(['www.ex.com CNAME']);
});

test('a hand-made record is still found after the balancer has gone', () => {
  const scope = scopeOf(['pr-1'], { remembered: findingsFor([]) });
  const { findings } = decideRecords([record('www.ex.com', 'CNAME', 'a-lb.elb')], scope);
  expect(decisions(findings)).toEqual({ 'www.ex.com CNAME': 'delete?' });
});

test('a hand-made record for our host that points elsewhere is reported and kept', () => {
  const exposures = [exposure('goes', 'Ingress pr-1/web', { hostnames: ['www.ex.com'] })];
  expect(decisions(findingsFor([record('www.ex.com', 'A')], {}, exposures))['www.ex.com A']).toBe(
    'keep',
  );
});

test("a live neighbour's record keeps the balancer, all it needs, and its protection", () => {
  const records = [
    ...published('b.ex.com', 'ingress/pr-12/web', 'a-lb.elb'),
    record('www.ex.com', 'CNAME', 'a-lb.elb'),
  ];
  const findings = findingsFor(records, { deletionProtection: true });
  expect(decisions(findings)).toEqual(cloudDecisions('keep'));
  expect(findings[0]?.reason).toContain('b.ex.com');
});

test("a dead neighbour's record needs approval", () => {
  const found = decisions(findingsFor(published('b.ex.com', 'ingress/pr-9/web', 'a-lb.elb')));
  expect(found).toEqual({
    ...cloudDecisions('delete'),
    'b.ex.com A': 'delete?',
    'a-b.ex.com TXT': 'delete',
  });
});

test("another owner's record is never deleted, and a person decides about the balancer", () => {
  const findings = findingsFor(published('b.ex.com', 'ingress/pr-1/web', 'a-lb.elb', 'blue'));
  expect(decisions(findings)).toEqual({
    ...cloudDecisions('delete'),
    'a-lb': 'delete?',
    'b.ex.com A': 'keep',
  });
  expect(findings[0]?.needs?.leaks).toEqual([expect.stringContaining('b.ex.com')]);
});

test('that question is added to one that the balancer already needs', () => {
  const tags = { 'eks:eks-cluster-name': 'dev', 'ingress.eks.amazonaws.com/stack': 'pr-1/web' };
  const [found] = findingsFor(published('b.ex.com', 'ingress/x/y', 'a-lb.elb', 'blue'), { tags });
  expect(found?.needs?.reason).toMatch(/Auto Mode.*b\.ex\.com/);
});

test('no record goes while the cluster itself is refused', () => {
  const scope = scopeOf('all', { wholeCluster: true });
  const cluster = {
    ...item('dev', { 'unwind/protect': 'true' }),
    uid: 'dev',
    status: 'ACTIVE',
    deletionProtection: false,
  };
  expect(decisions(decideRecords(own, scope, {}, decide(scope, { cluster })).findings)).toEqual({
    dev: 'refuse',
  });
  expect(decisions(decideRecords(own, scope).findings)).toEqual(ownDecisions('delete'));
});
