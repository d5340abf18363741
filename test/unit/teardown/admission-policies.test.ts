import { KubeError } from '../../../activities/kubernetes/api.ts';
import { previewDeletions, requireDeletable } from '../../../activities/teardown/deletion-check.ts';
import { admissionPolicy } from '../../../infra/lab/admission-policy.ts';
import {
  boundVolume,
  claim,
  configMap,
  deployment,
  manifest,
  namespace,
  podSpec,
  secret,
} from '../../../infra/lab/manifests.ts';
import { Refused } from '../../../model/errors.ts';
import { deletionChecks, refusalFrom } from '../../../model/execution/deletion-check.ts';
import { nextActions } from '../../../model/execution/next-actions.ts';
import { outcomeOfError } from '../../../model/kubernetes/dry-runs.ts';
import { usesAsParameter } from '../../../model/planning/admission-policies.ts';
import {
  ago,
  answered,
  custom,
  environmentOf,
  HELD,
  owner,
  situationOf,
} from '../../support/planning.ts';

const named = (name, labels = {}) =>
  namespace(name, { labels: { 'kubernetes.io/metadata.name': name, ...labels } });
const OURS = { labels: { env: 'pr-1' } };
const SPACES = [named('pr-1', OURS.labels), named('shop')];
const limits = configMap('pr-1/limits', { labels: { role: 'limits' } });
const data = claim('pr-1/data', { uid: 'data', finalizers: ['kubernetes.io/pvc-protection'] });
const web = deployment('pr-1/web');
const pod = manifest('v1', 'Pod', 'pr-1/web-1', {
  metadata: owner(web),
  spec: podSpec({ volumes: [{ persistentVolumeClaim: { claimName: 'data' } }] }),
});
const policy = (options = {}) =>
  admissionPolicy('limits', {
    resources: ['persistentvolumeclaims'],
    operations: ['UPDATE'],
    paramRef: { name: 'limits' },
    ...options,
  });

/** The names deleted in each round, with everything gone by the next. */
function rounds(manifests, spec = {}, asked = []) {
  const names = nextActions(situationOf([...SPACES, ...manifests], { spec, asked })).actions.map(
    ({ task }) => task.target.name,
  );
  if (names.length === 0 || names.includes('pr-1')) return [names];
  const left = manifests.filter(({ metadata }) => !names.includes(metadata.name));
  return [names, ...rounds(left, spec, asked)];
}

test.each([
  ["by name, in the request's namespace", { name: 'limits' }],
  ['by name and namespace', { name: 'limits', namespace: 'pr-1' }],
  ['by selector', { selector: { matchLabels: { role: 'limits' } } }],
])('a parameter taken %s outlives a claim, its pod and what makes the pod', (_, paramRef) => {
  const neighbour = claim('shop/theirs', { finalizers: data.metadata.finalizers });

  expect(
    rounds([limits, data, web, pod, neighbour, ...policy({ paramRef, namespaces: ['pr-1'] })]),
  ).toEqual([['web'], ['web-1'], ['data'], ['pr-1']]);
});

test.each([
  ['allows without it', { paramRef: { name: 'limits', parameterNotFoundAction: 'Allow' } }],
  ['takes it from elsewhere', { paramRef: { name: 'limits', namespace: 'shop' } }],
  ['governs only creation', { operations: ['CREATE'] }],
  ['governs other namespaces', { namespaces: ['shop'] }],
  ['governs updates of what has no finalizer', { resources: ['deployments'] }],
])('a binding that %s adds no step', (_, options) => {
  expect(rounds([limits, data, web, pod, ...policy(options)])).toEqual([['pr-1']]);
});

test('plain objects go first where their delete is governed, but not what Kubernetes puts back', () => {
  const all = policy({ resources: ['*'], operations: ['DELETE'] });

  expect(rounds([limits, secret('pr-1/key'), configMap('pr-1/kube-root-ca.crt'), ...all])).toEqual([
    ['key'],
    ['pr-1'],
  ]);
});

test('a parameter with a finalizer waits for what it governs, and a mutating policy counts too', () => {
  const mutating = policy().map((each) => ({
    ...each,
    kind: each.kind.replace('Validating', 'Mutating'),
  }));

  expect(rounds([configMap('pr-1/limits', HELD), data, ...mutating])).toEqual([
    ['data'],
    ['limits'],
    ['pr-1'],
  ]);
});

test('a governed volume goes after its claim, and before the namespace of the parameter', () => {
  const volume = boundVolume(data, 'Delete', 'vol-1', {
    finalizers: ['kubernetes.io/pv-protection'],
  });
  const paramRef = { name: 'limits', namespace: 'pr-1' };

  const all = [limits, data, volume, ...policy({ resources: ['persistentvolumes'], paramRef })];

  // Volumes have no namespace, so the policy governs everyone's, and a person must agree first.
  const [ask] = nextActions(situationOf([...SPACES, ...all])).asks;
  expect(ask).toMatchObject({ kind: 'delete-shared', targets: [{ name: 'limits' }] });
  expect(rounds(all, {}, [answered(ask, 'approved')])).toEqual([
    ['data'],
    ['pv-pr-1-data'],
    ['pr-1'],
  ]);
});

test('a cluster-scoped parameter waits for governed cluster-scoped objects, and adds no step', () => {
  const [rule, binding] = policy({ resources: ['*'], operations: ['DELETE'] });
  rule.spec.paramKind = { apiVersion: 'example.com/v1', kind: 'Limit' };
  // A binding that stayed would keep its parameter.
  Object.assign(binding.metadata, OURS);
  const shared = [custom('Limit', 'limits', OURS), custom('Tenant', 'acme', OURS)];

  const { plan } = situationOf([...SPACES, data, ...shared, rule, binding], {
    spec: { selector: 'env=pr-1' },
  });

  expect(plan.tasks.map(({ target, phase }) => `${phase} ${target.name}`)).toEqual([
    'unhook limits',
    'namespaces pr-1',
    'shared acme',
    'shared limits',
  ]);
});

test('a retained claim is not deleted for the sake of a parameter', () => {
  const retained = claim('pr-1/data', { ...data.metadata, labels: { 'unwind/retain': 'true' } });

  expect(rounds([limits, retained, ...policy()]).flat()).toEqual(['limits']);
});

test.each([
  [{ paramRef: { name: 'limits', namespace: 'pr-1' } }, ['shop']],
  [{ paramRef: { name: 'limits', namespace: 'pr-1' }, namespaces: ['pr-1'] }, []],
  [{ paramRef: { name: 'limits', namespace: 'pr-1', parameterNotFoundAction: 'Allow' } }, []],
  [{ paramRef: { name: 'limits' } }, []],
])('without its parameter, a binding with %j denies the namespaces %j', (options, denied) => {
  const env = environmentOf([...SPACES, limits, data, ...policy(options)]);

  expect(usesAsParameter(env.inventory.get('ConfigMap/limits'), env)).toMatchObject([
    { binding: { name: 'limits' }, deniedNamespaces: denied, breaksOutside: denied.length > 0 },
  ]);
});

describe('which deletions are tried first', () => {
  const checksOf = (manifests, spec = {}) => {
    const { env, plan } = situationOf(manifests, { spec });
    return deletionChecks(env, plan);
  };
  const asked = (...input) => checksOf(...input).map(({ object }) => object.name);
  const guard = (options = {}) =>
    admissionPolicy('guard', { resources: ['*'], operations: ['DELETE'], ...options });

  test('each namespace, but none that is Terminating or only drained, and nothing inside', () => {
    const held = configMap('pr-1/held', HELD);

    expect(asked([...SPACES, held, ...guard()])).toEqual(['pr-1']);
    expect(asked([namespace('pr-1', { deletionTimestamp: ago(1) }), held])).toEqual([]);
    expect(asked([...SPACES, held], { mode: 'drain' })).toEqual([]);
  });

  test('a namespace that is only emptied must pass admission, but needs no permission', () => {
    const kept = secret('pr-1/kept', { labels: { 'unwind/retain': 'true' } });
    const [check] = checksOf([...SPACES, kept, limits]);

    expect(refusalFrom(check, { outcome: 'rejected', message: 'no' }).reason).toContain('"no"');
    expect(refusalFrom(check, { outcome: 'forbidden', message: 'no' })).toBeUndefined();
  });

  test('nothing that an aggregated API server holds, since it may really delete it', async () => {
    const service = manifest('apiregistration.k8s.io/v1', 'APIService', 'v1.example.com', {
      spec: { service: { namespace: 'shop', name: 'api' } },
    });
    const manifests = [...SPACES, service, custom('Tenant', 'ours', OURS), ...guard()];
    const spec = { selector: 'env=pr-1' };
    const paths = [];
    const api = { call: async (path) => void paths.push(path) };

    const { notChecked } = await previewDeletions({ ...situationOf(manifests, { spec }), api });

    expect(paths).toEqual(['/api/v1/namespaces/pr-1']);
    expect(notChecked).toEqual([expect.stringContaining('Tenant ours')]);
  });

  test('a cluster-scoped object, where the denial cannot be about order', () => {
    const tenant = custom('Tenant', 'acme', OURS);
    const spec = { selector: 'env=pr-1' };
    const [, check] = checksOf([...SPACES, tenant, ...guard()], spec);
    const denial = (message) => refusalFrom(check, { outcome: 'rejected', message });

    expect(denial("ValidatingAdmissionPolicy 'guard' denied request").target.name).toBe('acme');
    expect(denial('admission webhook "w" denied the request: still in use')).toBeUndefined();
    expect(
      asked([...SPACES, tenant, ...guard({ allows: 'oldObject.status.size == 0' })], spec),
    ).toEqual(['pr-1']);
  });
});

describe('before a batch of writes, where no webhook or policy has a say', () => {
  const FORBIDDEN = new KubeError(403, 'User "unwind" cannot delete resource "namespaces"');
  const errorOf = (answer, { approvals = [], seconds = 0 }) => {
    const requestedAt = new Date(Date.now() - seconds * 1000).toISOString();
    const seen = { ...situationOf(SPACES), api: { call: () => Promise.reject(answer) } };
    const teardown = { request: { requestedAt }, approvals: { all: approvals } };
    return requireDeletable(teardown, seen).catch((error) => error);
  };

  test('the deletion is tried again only after an approval or a long wait', async () => {
    expect(await errorOf(FORBIDDEN, {})).toBeUndefined();
    expect(await errorOf(FORBIDDEN, { approvals: [{}] })).toBeInstanceOf(Refused);
    expect(await errorOf(FORBIDDEN, { seconds: 90 })).toBeInstanceOf(Refused);
  });

  test('a passing fault neither refuses nor lets the writes through', async () => {
    const error = await errorOf(new KubeError(503, 'leader changed'), { seconds: 90 });

    expect(error.message).toContain('leader changed');
    expect(error).not.toBeInstanceOf(Refused);
  });
});

test.each([
  [400, 'admission webhook "a.example.com" denied the request: no', 'rejected'],
  [409, 'admission webhook "nousages" denied the request: in use', 'rejected'],
  [500, 'admission webhook "a.example.com" denied the request: no', 'rejected'],
  [422, `is forbidden: ValidatingAdmissionPolicy 'p' with binding 'b' denied request`, 'rejected'],
  [422, 'Cache.example.com "c" is invalid: spec.size: Invalid value', 'rejected'],
  [403, 'namespaces "a" is forbidden: User "ci" cannot delete resource "namespaces"', 'forbidden'],
  [500, 'Internal error occurred: failed calling webhook "a.example.com": EOF', 'dead-webhook'],
  [400, 'admission webhook "a.example.com" does not support dry run', 'unsupported'],
  [422, 'the server rejected our request due to an error in our request', 'stale'],
  [409, 'Precondition failed: UID in precondition', 'stale'],
  [503, 'etcdserver: leader changed', 'failed'],
  [401, 'Unauthorized', 'failed'],
])('a dry run answered with %d %s is %s', (status, message, outcome) => {
  expect(outcomeOfError(status, message)).toBe(outcome);
});
