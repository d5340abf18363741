// The guard in the lab: its section of the config, and its registration with a real API server.
import { Agent, request } from 'node:https';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { loopbackCertificate } from './certificate.ts';
import type { KubeAdmin } from './kube-admin.ts';
import type { LabCluster } from './kubernetes.ts';
import { manifest } from './manifests.ts';
import { eventually, freePort, scratchFolder, startProgram } from './process.ts';
import { cliPath, labEnv } from './unwind.ts';

/** What the chart registers the guard for. */
const DELETIONS = Object.entries({
  '': ['namespaces', 'serviceaccounts'],
  apps: ['deployments', 'statefulsets', 'daemonsets'],
  'rbac.authorization.k8s.io': ['roles', 'rolebindings', 'clusterroles', 'clusterrolebindings'],
  'apiextensions.k8s.io': ['customresourcedefinitions'],
}).map(([group, resources]) => ({
  apiGroups: [group],
  apiVersions: ['*'],
  operations: ['DELETE'],
  resources,
}));

/** Also every write of a rollout, and a failure if the guard does not answer, so that no test passes by its absence. */
export const STRICTLY = {
  rules: [
    ...DELETIONS,
    { apiGroups: ['apps'], apiVersions: ['*'], operations: ['*'], resources: ['*/*'] },
  ],
  failurePolicy: 'Fail',
};

export type LabGuard = Awaited<ReturnType<typeof prepareGuard>>;

/** A certificate and a port. Put `settings` under `guard` in a config, start that, and call `register`. */
export async function prepareGuard(cluster = 'preview', mode = 'deny') {
  const folder = scratchFolder('guard');
  const { cert, certFile, keyFile } = loopbackCertificate(folder);
  const listen = `127.0.0.1:${await freePort()}`;
  const call = clientOf(listen, cert);
  return {
    folder,
    settings: { cluster, listen, certFile, keyFile, mode },
    call,
    /** Returns once the API server asks the guard. `more` replaces fields of the webhook. */
    async register(admin: KubeAdmin, more: object = {}) {
      const webhook = {
        name: 'guard.unwind.invalid',
        clientConfig: { url: `https://${listen}/validate`, caBundle: btoa(cert) },
        rules: DELETIONS,
        failurePolicy: 'Ignore',
        admissionReviewVersions: ['v1'],
        sideEffects: 'None',
        ...more,
      };
      const version = 'admissionregistration.k8s.io/v1';
      await admin.create(
        manifest(version, 'ValidatingWebhookConfiguration', 'unwind-guard', {
          webhooks: [webhook],
        }),
      );
      await eventually('the API server to ask the guard', async () => {
        await admin.request(
          'DELETE',
          '/api/v1/namespaces/default/serviceaccounts/default?dryRun=All',
        );
        return (await call('/metrics')).body.includes('unwind_guard_reviews_total{');
      });
    },
  };
}

/** A GET, or with a body a POST, to a guard that has this certificate. */
export function clientOf(listen: string, ca: string, servername?: string) {
  const agent = new Agent({ ca, servername, keepAlive: true });
  return (path: string, body?: string) =>
    new Promise<{ status: number; body: string }>((done, fail) => {
      const method = body === undefined ? 'GET' : 'POST';
      const headers = { 'content-type': 'application/json' };
      request(`https://${listen}${path}`, { method, headers, agent }, (reply) => {
        text(reply).then((answer) => done({ status: reply.statusCode ?? 0, body: answer }), fail);
      })
        .on('error', fail)
        .end(body);
    });
}

/** `unwind guard`, alone. */
export function startGuardAlone(
  { folder, settings, call }: LabGuard,
  { kubeconfig, context }: Pick<LabCluster, 'kubeconfig' | 'context'>,
) {
  const file = join(folder, 'unwind.yaml');
  const clusters = { [settings.cluster]: { kubeconfig, context } };
  writeFileSync(file, JSON.stringify({ clusters, guard: settings }));
  return startProgram(process.execPath, [cliPath(), 'guard', '--config', file], {
    log: join(folder, 'log'),
    env: labEnv(),
    ready: async () => (await call('/readyz')).status === 200,
  });
}

/** What the API server would send for the deletion of this object. */
export function reviewOfDeleting(
  oldObject: { apiVersion: string; kind: string; metadata: { name: string; namespace?: string } },
  more: object = {},
) {
  const { apiVersion, kind, metadata } = oldObject;
  const [version, group = ''] = apiVersion.split('/').reverse();
  const asked = {
    uid: 'review-1',
    operation: 'DELETE',
    kind: { group, version, kind },
    userInfo: { username: 'someone' },
  };
  const { name, namespace } = metadata;
  return {
    apiVersion: 'admission.k8s.io/v1',
    kind: 'AdmissionReview',
    request: { ...asked, name, namespace, oldObject, ...more },
  };
}
