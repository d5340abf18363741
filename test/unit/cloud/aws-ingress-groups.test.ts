import type { ListenerRoute } from '../../../activities/providers/aws/ownership/inventory.ts';
import type { Exposure } from '../../../model/cloud/findings.ts';
import {
  balancer,
  decisions,
  firstOf,
  decide,
  route,
  securityGroup,
  stackTags,
  targetGroup,
} from '../../support/aws-inventory.ts';
import { exposure, scopeOf } from '../../support/exposures.ts';

const member = (decision: Exposure['decision'], path: string, ...hostnames: string[]) =>
  exposure(decision, `Ingress ${path}`, {
    finalizers: ['group.ingress.k8s.aws/shared'],
    hostnames,
  });
const ours = member('goes', 'pr-1/web', 'pr-1.test');
const theirs = member('stays', 'pr-12/web', 'pr-12.test');
const RESOURCES: Record<string, string> = { tg1: 'pr-1/web-api-svc:80', tg12: 'pr-12/web-svc:80' };
const both = [route('r1', ['tg1']), route('r12', ['tg12'])];

function decideGroup(exposures: Exposure[], routes: ListenerRoute[], tags = {}) {
  const targets = [...new Set(routes.flatMap(({ targetGroups }) => targetGroups))];
  return decide(scopeOf(['pr-1'], { exposures }), {
    balancers: [
      balancer('lb', { ...stackTags('shared'), ...tags }, { routes, securityGroups: ['sg'] }),
    ],
    targetGroups: targets.map((id) => targetGroup(id, stackTags('shared', RESOURCES[id]), ['lb'])),
    securityGroups: [securityGroup('sg', stackTags('shared'))],
  });
}

test('only our rule and target group go, in that order', () => {
  const findings = decideGroup([ours, theirs], both);
  expect(decisions(findings)).toEqual({ lb: 'keep', sg: 'keep', r1: 'delete', tg1: 'delete' });
  expect(firstOf(findings, 'tg1')).toEqual(['r1']);
  expect(findings[0]?.keepsDns).toBeUndefined();
});

test('a group that we have no part in is not mentioned', () => {
  expect(decideGroup([theirs], [route('r12', ['tg12'])])).toEqual([]);
});

test('a resource tag that also fits an Ingress that stays keeps the target group', () => {
  const found = decisions(
    decideGroup([ours, member('stays', 'pr-1/web-api')], [route('r1', ['tg1'])]),
  );
  expect(found).toEqual({ lb: 'keep', sg: 'keep', tg1: 'keep' });
});

test('a rule or default action that also forwards to others keeps our target group', () => {
  expect(decisions(decideGroup([ours, theirs], [route('mixed', ['tg1', 'tg12'])]))).toMatchObject({
    mixed: 'keep',
    tg1: 'keep',
  });
  expect(
    decisions(decideGroup([ours, theirs], [route(undefined, ['tg1']), ...both])),
  ).toMatchObject({
    r1: 'delete',
    tg1: 'keep',
  });
});

test('a redirect goes only when all its hosts are ours alone', () => {
  const routes = [
    route('own', [], ['pr-1.test']),
    route('joint', [], ['pr-1.test', 'pr-12.test']),
    route('any', []),
  ];
  expect(decisions(decideGroup([ours, theirs], routes))).toEqual({
    lb: 'keep',
    sg: 'keep',
    own: 'delete',
  });
  expect(decisions(decideGroup([ours, member('stays', 'pr-12/api', 'pr-1.test')], routes))).toEqual(
    {
      lb: 'keep',
      sg: 'keep',
    },
  );
});

test('the balancer goes with its last member, and only if every rule is ours', () => {
  const alone = [route(undefined, []), route('r1', ['tg1'])];
  expect(decisions(decideGroup([ours], alone))).toEqual({
    lb: 'delete',
    sg: 'delete',
    tg1: 'delete',
  });
  for (const findings of [
    decideGroup([ours, theirs], alone),
    decideGroup([ours], both),
    decideGroup([ours], [...alone, route('unknown', [])]),
    decideGroup([ours], [...alone, route('untagged', ['tg-without-resource-tag'])]),
    decideGroup([ours], alone, { 'unwind/retain': 'true' }),
  ]) {
    expect(decisions(findings)).toMatchObject({
      lb: 'keep',
      sg: 'keep',
      r1: 'delete',
      tg1: 'delete',
    });
  }
});

test('a protect tag on the balancer refuses only its last member', () => {
  const tags = { 'unwind/protect': 'true' };
  expect(decisions(decideGroup([ours, theirs], both, tags))).toMatchObject({
    lb: 'keep',
    r1: 'delete',
  });
  expect(decisions(decideGroup([ours], [route('r1', ['tg1'])], tags)).lb).toBe('refuse');
});

test("with its last member, a rule of nobody's does not hide the balancer's own protection tag", () => {
  const routes = [route('r1', ['tg1']), route('by-hand', [])];

  expect(decisions(decideGroup([ours], routes, { 'unwind/protect': 'true' }))).toMatchObject({
    lb: 'refuse',
  });
  expect(decideGroup([ours], routes, { 'unwind/retain': 'true' })[0]).toMatchObject({
    retained: true,
    owners: [{ name: 'web' }],
  });
});
