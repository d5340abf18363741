import { principalOf } from '../../../api/principal.ts';
import { withVisibleSuggestions } from '../../../api/runs/similar.ts';
import { namespace } from '../../../infra/lab/manifests.ts';
import { checkExistence } from '../../../model/planning/not-found.ts';
import { similarNames } from '../../../model/similar-names.ts';
import { Config } from '../../../worker/config.ts';
import { situationOf } from '../../support/planning.ts';

const CLUSTER = ['pr-123', 'pr-9876', 'pr-131', 'pr-13x', 'kube-system'].map((it) => namespace(it));
const disk = { system: 'aws', kind: 'Volume', name: 'vol-1', uid: 'vol-1' };

function check(spec, { change = (_searched) => {}, tagged } = {}) {
  const cluster = { protectedNamespaces: ['pr-13x'] };
  const { env, plan } = situationOf(CLUSTER, { spec: { name: 'pr-132', ...spec }, cluster });
  const searched = { env, plan, findings: [], summary: { cluster: {} } };
  change(searched);
  return checkExistence(searched, tagged);
}

test('a name that matches nothing says so, with near names that are not protected', () => {
  expect(check({})).toEqual({
    notFound: {
      message: 'Nothing of pr-132 was found on preview: there is no namespace pr-132.',
      similar: ['pr-123', 'pr-131'],
    },
  });
  expect(check({ selector: 'env=pr-132' }).notFound.message).toContain('the selector env=pr-132');
});

test('mustExist refuses it, whatever hooks apply', () => {
  const change = ({ plan }) => plan.tasks.push({ action: 'run' });
  expect(check({ mustExist: true }, { change }).refusal.reason).toMatch(/^Nothing of pr-132/);
});

test.each([
  ['its namespace', { name: 'pr-123' }, {}],
  ['one of its namespaces', { namespaces: ['pr-132', 'pr-123'] }, {}],
  ['a cloud leftover', {}, { change: (it) => it.findings.push({ resource: disk }) }],
  ['a tagged resource', {}, { tagged: { left: [disk], kept: [] } }],
  ['its Application', {}, { change: (it) => it.plan.tasks.push({ action: 'stop' }) }],
  ['its cluster', { deleteCluster: true, confirm: 'preview' }, {}],
])('%s counts as found', (_what, spec, options) => {
  expect(check({ mustExist: true, ...spec }, options)).toEqual({});
});

const gap = { what: 'example.com/v1', message: 'no answer', inScope: true };
test.each([
  ['the tags', {}, { tagged: { left: [], kept: [], denied: ['Access was denied.'] } }],
  ['the cluster', {}, { change: (it) => (it.assumed = true) }],
  ['a kind', { selector: 'a=b' }, { change: (it) => it.env.inventory.gaps.push(gap) }],
])('a failure to list %s is not taken for nothing', (_what, spec, options) => {
  expect(check(spec, options)).toEqual({});
  expect(check({ ...spec, mustExist: true }, options)).toEqual({
    refusal: { reason: expect.stringMatching(/^Unwind cannot tell whether pr-132 exists/) },
  });
});

test.each([
  ['pr123', ['pr-123']],
  ['123', ['pr-123']],
  ['stagign', ['staging']],
  ['billing', []],
])('%s is near %j', (typed, near) => {
  expect(similarNames([typed], ['pr-123', 'pr-9876', 'staging', 'default'])).toEqual(near);
});

test('only names that the reader may view are suggested', () => {
  const similar = ['b-1', 'b-2', 'b-3', 'b-4', 'a-1'];
  const plan = { spec: { cluster: 'preview' }, notFound: { message: '', similar } };
  const shownTo = (limits) => {
    const reader = principalOf('reader', [{ roles: ['requester'], ...limits }]);
    return withVisibleSuggestions(Config.parse({}), reader, plan).notFound.similar;
  };
  expect(shownTo({})).toEqual(['b-1', 'b-2', 'b-3']);
  expect(shownTo({ namespaces: ['a-*'] })).toEqual(['a-1']);
  expect(shownTo({ clusters: ['other'] })).toBeUndefined();
});
