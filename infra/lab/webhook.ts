import { once } from 'node:events';
import { createServer } from 'node:https';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import { loopbackCertificate } from './certificate.ts';
import type { Manifest } from './kube-admin.ts';
import { manifest } from './manifests.ts';
import { removeFolder, scratchFolder } from './process.ts';

export interface AdmissionRequest {
  uid: string;
  operation: string;
  name: string;
  oldObject?: Manifest;
}

/** A live admission webhook on loopback. `judge` returns the text of a denial, or nothing. */
export async function startWebhook(
  judge: (request: AdmissionRequest) => string | undefined | Promise<string | undefined>,
) {
  const folder = scratchFolder('webhook');
  const { cert, key } = loopbackCertificate(folder);
  removeFolder(folder);
  const server = createServer({ cert, key }, (incoming, reply) => {
    void json(incoming).then(async (review) => {
      const { request, ...envelope } = review as { request: AdmissionRequest };
      const message = await judge(request);
      const response = { uid: request.uid, allowed: !message, status: { message } };
      reply
        .setHeader('content-type', 'application/json')
        .end(JSON.stringify({ ...envelope, response }));
    });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    clientConfig: {
      url: `https://127.0.0.1:${(server.address() as AddressInfo).port}/`,
      caBundle: btoa(cert),
    },
    stop() {
      server.close().closeAllConnections();
    },
  };
}

export interface HookOptions {
  clientConfig: object;
  resources: string[];
  /** The namespaces that it guards; all of them when left out. */
  namespaces?: string[];
  labels?: Record<string, string>;
}

/** A fail-closed webhook on updates and deletes. */
export function webhookConfiguration(
  name: string,
  { clientConfig, resources, namespaces, labels }: HookOptions,
): Manifest {
  const selected = { key: 'kubernetes.io/metadata.name', operator: 'In', values: namespaces };
  const webhook = {
    name: `${name}.example.com`,
    clientConfig,
    rules: [{ apiGroups: ['*'], apiVersions: ['*'], operations: ['UPDATE', 'DELETE'], resources }],
    namespaceSelector: namespaces && { matchExpressions: [selected] },
    admissionReviewVersions: ['v1'],
    sideEffects: 'None',
  };
  return manifest('admissionregistration.k8s.io/v1', 'ValidatingWebhookConfiguration', name, {
    metadata: { labels },
    webhooks: [webhook],
  });
}
