// Small manifests for building environments in the lab.
import type { KubeAdmin, Manifest } from './kube-admin.ts';
import { eventually } from './process.ts';

type Metadata = Omit<Partial<Manifest['metadata']>, 'name' | 'namespace'>;
export type More = { metadata?: Metadata; [field: string]: unknown };

/** `path` is `namespace/name`, or a name alone for a cluster-scoped object. */
export function manifest(
  apiVersion: string,
  kind: string,
  path: string,
  more: More = {},
): Manifest {
  const [name = '', namespace] = path.split('/').reverse();
  return { apiVersion, kind, ...more, metadata: { name, namespace, ...more.metadata } };
}

export const namespace = (name: string, metadata?: Metadata) =>
  manifest('v1', 'Namespace', name, { metadata });

export const configMap = (path: string, metadata?: Metadata) =>
  manifest('v1', 'ConfigMap', path, { metadata, data: { greeting: 'hello' } });

export const secret = (path: string, metadata?: Metadata, password = 'lab-password') =>
  manifest('v1', 'Secret', path, { metadata, stringData: { password } });

export const service = (path: string, metadata?: Metadata, spec: object = {}) =>
  manifest('v1', 'Service', path, { metadata, spec: { ports: [{ port: 443 }], ...spec } });

export const rbac = (kind: string, path: string, more: More) =>
  manifest('rbac.authorization.k8s.io/v1', kind, path, more);

export function podSpec(more: object = {}) {
  return { containers: [{ name: 'main', image: 'lab.invalid/app' }], ...more };
}

export function deployment(path: string, metadata?: Metadata, pod: object = {}): Manifest {
  const labels = { app: path.split('/')[1] };
  const spec = {
    selector: { matchLabels: labels },
    template: { metadata: { labels }, spec: podSpec(pod) },
  };
  return manifest('apps/v1', 'Deployment', path, { metadata, spec });
}

export function ingress(
  path: string,
  host: string,
  metadata?: Metadata,
  spec: object = {},
): Manifest {
  const backend = { service: { name: path.split('/')[1], port: { number: 80 } } };
  const rules = [{ host, http: { paths: [{ path: '/', pathType: 'Prefix', backend }] } }];
  return manifest('networking.k8s.io/v1', 'Ingress', path, { metadata, spec: { rules, ...spec } });
}

export function claim(path: string, metadata?: Metadata, spec: object = {}): Manifest {
  const basics = {
    accessModes: ['ReadWriteOnce'],
    resources: { requests: { storage: '1Gi' } },
    storageClassName: '',
  };
  return manifest('v1', 'PersistentVolumeClaim', path, { metadata, spec: { ...basics, ...spec } });
}

/** A CSI volume, bound by hand to a claim that the server has stored. */
export function boundVolume(
  bound: Manifest,
  reclaimPolicy: string,
  handle: string,
  metadata?: Metadata,
  driver = 'ebs.csi.aws.com',
): Manifest {
  const { namespace: home, name, uid } = bound.metadata;
  return manifest('v1', 'PersistentVolume', `pv-${home}-${name}`, {
    metadata,
    spec: {
      accessModes: ['ReadWriteOnce'],
      capacity: { storage: '1Gi' },
      persistentVolumeReclaimPolicy: reclaimPolicy,
      claimRef: { namespace: home, name, uid },
      csi: { driver, volumeHandle: handle },
    },
  });
}

export function ownedBy({ apiVersion, kind, metadata: { name, uid } }: Manifest) {
  return { ownerReferences: [{ apiVersion, kind, name, uid, controller: true }] };
}

export interface CustomKind {
  (path: string, more?: More): Manifest;
  crd: Manifest;
  apiVersion: string;
  kind: string;
  group: string;
  plural: string;
}

export interface KindOptions {
  scope?: 'Namespaced' | 'Cluster';
  version?: string;
  metadata?: Metadata;
  statusSubresource?: boolean;
}

/** Installs a CRD with no schema, and returns a maker of its objects once they can be created. */
export async function defineKind(
  admin: KubeAdmin,
  kind: string,
  group: string,
  options: KindOptions = {},
): Promise<CustomKind> {
  const { scope = 'Namespaced', version = 'v1', metadata } = options;
  const plural = `${kind.toLowerCase()}s`;
  const subresources = options.statusSubresource ? { status: {} } : undefined;
  const schema = {
    openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true },
  };
  const crd = await admin.create(
    manifest('apiextensions.k8s.io/v1', 'CustomResourceDefinition', `${plural}.${group}`, {
      metadata,
      spec: {
        group,
        scope,
        names: { kind, plural },
        versions: [{ name: version, served: true, storage: true, schema, subresources }],
      },
    }),
  );
  const apiVersion = `${group}/${version}`;
  await eventually(`${kind} to be served`, () => admin.list(apiVersion, kind));
  const make = (path: string, more?: More) => manifest(apiVersion, kind, path, more);
  return Object.assign(make, { crd, apiVersion, kind, group, plural });
}

/** There is no kubelet, so its pods are declared ready by hand. */
export async function makeReady(admin: KubeAdmin, workload: Manifest): Promise<void> {
  const { namespace: home, name } = workload.metadata;
  await eventually(`${name} to be ready`, async () => {
    for (const pod of await admin.list('v1', 'Pod', home)) {
      if ((pod.metadata.labels as Record<string, string> | undefined)?.app !== name) continue;
      await admin.patch(
        pod,
        { status: { phase: 'Running', conditions: [{ type: 'Ready', status: 'True' }] } },
        'status',
      );
    }
    const status = (await admin.get(workload))?.status as { readyReplicas?: number } | undefined;
    return status?.readyReplicas;
  });
}
