// Argo CD's delete hooks: when their Application goes, and what is asked when one fails.
import { deployment, manifest, namespace, rbac } from '../../../infra/lab/manifests.ts';
import { nextActions } from '../../../model/execution/next-actions.ts';
import { application, CASCADE, planWith, SETTINGS } from '../../support/gitops.ts';
import { ago, custom, HELD } from '../../support/planning.ts';

const PRE = 'pre-delete-finalizer.argocd.argoproj.io';
const POST = 'post-delete-finalizer.argocd.argoproj.io';
const wave = (number) => ({ annotations: { 'argocd.argoproj.io/sync-wave': `${number}` } });
const web = (items, finalizers = [CASCADE, PRE]) =>
  application('argocd/web', 'pr-1', items, { finalizers });
const secret = (metadata = {}) => manifest('v1', 'Secret', 'pr-1/login', { metadata });
const database = custom('Database', 'pr-1/db', HELD, { spec: { secretRef: { name: 'login' } } });
const removal = (manifests) =>
  planWith(manifests).situation.plan.tasks.find(
    ({ action, target }) => action === 'delete' && target.name === 'web',
  );

test.each([
  ['a PreDelete hook', 'stop', [web([database]), database]],
  ['no hook left to run', 'unhook', [web([database], [CASCADE, `${PRE}/cleanup`]), database]],
  ['nothing else to go before it', 'unhook', [web([SETTINGS])]],
  ['a Secret that a finalizer needs', 'unhook', [web([database, secret()]), database, secret()]],
  [
    'that Secret in an earlier wave',
    'stop',
    [web([database, secret()]), database, secret(wave(-1))],
  ],
  ['that Secret, but not its user', 'unhook', [web([secret()]), database, secret(wave(-1))]],
  ['the namespace of both', 'unhook', [web([namespace('pr-1')]), database, secret()]],
  ['that Secret, and no cascade', 'stop', [web([database, secret()], [PRE]), database, secret()]],
])('an Application with %s goes in the phase %s', (_, phase, manifests) => {
  expect(removal(manifests).phase).toBe(phase);
});

test('the plan says why a PreDelete hook comes late', () => {
  const operator = deployment('pr-1/argocd-application-controller');
  const held = custom('Cache', 'pr-1/cache', { finalizers: ['argocd.argoproj.io/hook-finalizer'] });
  expect(removal([web([operator, held]), operator, held]).reason).toContain(
    'would delete Deployment pr-1/argocd-application-controller while Cache pr-1/cache still needs it',
  );
});

test('a hook that keeps failing raises one question, which quotes Argo CD', () => {
  const finalizers = [CASCADE, PRE, `${PRE}/cleanup`, POST, `${POST}/cleanup`];
  const app = application('argocd/web', 'pr-1', [SETTINGS], {
    finalizers,
    deletionTimestamp: ago(3600),
  });
  app.status.conditions = [
    { type: 'DeletionError', message: 'PreDelete hook(s) failed: pr-1/backup' },
  ];
  const controller = {
    ...deployment('argocd/argocd-application-controller'),
    status: { readyReplicas: 1, availableReplicas: 1 },
  };
  const grant = [
    rbac('ClusterRole', 'argocd', {
      rules: [{ apiGroups: ['*'], resources: ['*'], verbs: ['*'] }],
    }),
    rbac('ClusterRoleBinding', 'argocd', {
      roleRef: { kind: 'ClusterRole', name: 'argocd' },
      subjects: [{ kind: 'ServiceAccount', namespace: 'argocd', name: 'default' }],
    }),
  ];
  const { situation } = planWith([app, controller, ...grant]);
  expect(nextActions(situation).asks).toMatchObject([
    {
      targets: [{ finalizer: PRE }],
      diagnosis: { lastError: expect.stringContaining('pr-1/backup') },
    },
  ]);
});
