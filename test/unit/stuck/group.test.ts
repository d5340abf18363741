// One teardown for several stuck namespaces: they share approvals, and hold each other back in nothing.
import { boundVolume, claim, configMap, ingress, namespace } from '../../../infra/lab/manifests.ts';
import { webhookConfiguration } from '../../../infra/lab/webhook.ts';
import { nextActions } from '../../../model/execution/next-actions.ts';
import { ago, answered, situationOf } from '../../support/planning.ts';

const ALB = 'ingress.k8s.aws/resources';
const NAMES = ['pr-1', 'pr-2'];
const spec = { name: 'stuck_0123abcd', namespaces: NAMES, terminating: NAMES };
const going = (name) =>
  namespace(name, {
    uid: name,
    deletionTimestamp: ago(600),
    labels: { 'kubernetes.io/metadata.name': name },
  });
const web = (name) =>
  ingress(`${name}/web`, 'example.com', {
    uid: `${name}/web`,
    finalizers: [ALB],
    deletionTimestamp: ago(590),
  });
const balancerOf = (name) => ({
  resource: { system: 'aws', kind: 'LoadBalancer', name, uid: `arn:${name}` },
  decision: 'delete',
  reason: 'It is tagged.',
  owners: [{ kind: 'Ingress', namespace: name, name: 'web' }],
  after: [],
});
const deadWebhook = webhookConfiguration('gone', {
  resources: ['configmaps'],
  clientConfig: { service: { namespace: 'uninstalled', name: 'webhook' } },
});
Object.assign(deadWebhook.webhooks[0], { failurePolicy: 'Fail' });
const behindWebhook = [deadWebhook, going('pr-2'), configMap('pr-2/settings')];

/** What is done and asked next, once the first questions of these kinds have been answered. */
function after(manifests, answers = {}, findings = []) {
  const { asks } = nextActions(situationOf(manifests, { spec, findings }));
  const asked = asks
    .filter(({ kind }) => answers[kind])
    .map((ask) => answered(ask, answers[ask.kind], ask.kind));
  expect(asked).toHaveLength(Object.keys(answers).length);
  const next = nextActions(situationOf(manifests, { spec, findings, asked }));
  return {
    actions: next.actions.map(({ id }) => id),
    asks: next.asks.map(({ kind, targets }) => `${kind} ${targets.map(({ uid }) => uid).join()}`),
    running: [...next.statuses].flatMap(([{ id }, { state }]) => (state === 'running' ? id : [])),
  };
}

describe.each(['pending', 'denied'])("while another namespace's dead webhook is %s", (state) => {
  const webhook = { 'remove-blocker': state };

  test('an approved finalizer is forced, except behind the webhook', () => {
    const manifests = [going('pr-1'), web('pr-1'), ...behindWebhook, web('pr-2')];
    const { actions } = after(manifests, { ...webhook, 'force-finalizer': 'approved' });
    expect(actions).toEqual([`force:pr-1/web:${ALB}`]);
  });

  test('a load balancer is deleted, except behind the webhook', () => {
    const manifests = [going('pr-1'), web('pr-1'), ...behindWebhook, web('pr-2')];
    expect(after(manifests, webhook, NAMES.map(balancerOf)).actions).toEqual(['delete:arn:pr-1']);
  });

  test('a namespace that is about to go is waited for', () => {
    expect(after([going('pr-1'), ...behindWebhook], webhook).running).toEqual(['delete:pr-1']);
  });
});

test('a cause is asked about once, or without the namespace that a denial has stopped', () => {
  const manifests = [going('pr-1'), web('pr-1'), ...behindWebhook, web('pr-2')];
  const asks = (state) => after(manifests, { 'remove-blocker': state }, [balancerOf('pr-2')]).asks;
  expect(asks('pending')).toEqual([expect.stringMatching(/^remove-blocker/)]);
  expect(asks('denied')).toEqual(['force-finalizer pr-1/web']);
});

test("a volume goes once its own namespace has, though another's finalizer was denied", () => {
  const volumes = NAMES.map((name) =>
    boundVolume(claim(`${name}/data`, { uid: `${name}/data` }), 'Delete', `vol-${name}`, {
      uid: `volume-${name}`,
      name: `volume-${name}`,
    }),
  );
  const { actions } = after([going('pr-2'), web('pr-2'), ...volumes], {
    'force-finalizer': 'denied',
  });
  expect(actions).toEqual(['delete:volume-pr-1']);
});
