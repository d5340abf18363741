import { setTimeout as sleep } from 'node:timers/promises';
import type { KubeAdmin, Manifest } from './kube-admin.ts';
import type { LabCluster } from './kubernetes.ts';
import { deployment, makeReady, manifest, rbac, secret } from './manifests.ts';
import { eventually } from './process.ts';

const ROUND_MS = 400;
const RETRY_MS = 2000;

export interface OperatorOptions {
  /** `namespace/name` of its Deployment, ServiceAccount, role and Secret. */
  path: string;
  kinds: { apiVersion: string; kind: string; plural: string }[];
  finalizer: string;
  /** It serves every namespace, and not only its own. */
  clusterWide?: boolean;
  /** Something else, such as a chart, has created its objects. */
  installed?: boolean;
  /** Its cleanup. Throwing leaves the finalizer in place, and posts the message as a warning. */
  finalize?: (object: Manifest, client: KubeAdmin) => unknown;
  /** Called for each live object, on each round. */
  reconcile?: (object: Manifest, client: KubeAdmin) => unknown;
}

export interface Operator {
  deployment: Manifest;
  binding: Manifest;
  /** `Kind/name` of each object that it has cleaned up, in order. */
  cleaned: string[];
  stop(): Promise<void>;
}

/**
 * A controller that is as fragile as a real one: it works with its own ServiceAccount's token, and
 * only while its Deployment wants a replica and its Secret exists.
 */
export async function startOperator(
  cluster: LabCluster,
  options: OperatorOptions,
): Promise<Operator> {
  const { admin } = cluster;
  const { path, kinds, finalizer, clusterWide, installed, finalize, reconcile } = options;
  const [home = '', name = ''] = path.split('/');
  const { workload, binding, credentials, all } = partsOf(options);
  for (const part of installed ? [] : all) await admin.create(part);
  await makeReady(admin, workload);
  const client = cluster.as(await admin.serviceAccountToken(home, name));
  const watched = clusterWide ? undefined : home;
  await eventually('its RBAC to apply', () =>
    Promise.all(kinds.map(({ apiVersion, kind }) => client.list(apiVersion, kind, watched))),
  );

  const cleaned: string[] = [];
  const runs = async () => {
    const now = await admin.get(workload);
    return (
      !!now && (now.spec as { replicas: number }).replicas > 0 && (await admin.intact(credentials))
    );
  };
  const handle = async (object: Manifest) => {
    const { deletionTimestamp, finalizers = [], resourceVersion } = object.metadata;
    if (!deletionTimestamp) return reconcile?.(object, client);
    try {
      await finalize?.(object, client);
    } catch (error) {
      return client.create(warning(object, (error as Error).message));
    }
    await client.patch(object, {
      metadata: { resourceVersion, finalizers: finalizers.filter((other) => other !== finalizer) },
    });
    return cleaned.push(`${object.kind}/${object.metadata.name}`);
  };
  const round = async () => {
    for (const { apiVersion, kind } of kinds) {
      const work = (await client.list(apiVersion, kind, watched)).filter(
        ({ metadata: { deletionTimestamp, finalizers } }) =>
          deletionTimestamp ? finalizers?.includes(finalizer) : reconcile,
      );
      if (work.length === 0 || !(await runs())) continue;
      for (const object of work) await handle(object).catch(() => {});
    }
  };
  const stopped = new AbortController();
  const loop = async () => {
    // As in a real controller, whatever fails is tried again, a little later.
    for (let pauseMs = ROUND_MS; !stopped.signal.aborted;) {
      await sleep(pauseMs, undefined, { signal: stopped.signal }).catch(() => {});
      pauseMs = await round().then(
        () => ROUND_MS,
        () => RETRY_MS,
      );
    }
  };
  const running = loop();
  return { deployment: workload, binding, cleaned, stop: () => (stopped.abort(), running) };
}

function partsOf({ path, kinds, clusterWide }: OperatorOptions) {
  const [home = '', name = ''] = path.split('/');
  const rules = [
    ...kinds.map(({ apiVersion, plural }) => ({
      apiGroups: [apiVersion.replace(/\/?[^/]*$/, '')],
      resources: [plural],
      verbs: ['get', 'list', 'create', 'patch', 'delete'],
    })),
    { apiGroups: [''], resources: ['secrets', 'events'], verbs: ['get', 'create'] },
  ];
  const [kind, roleName] = clusterWide ? ['ClusterRole', `${home}-${name}`] : ['Role', name];
  const rolePath = clusterWide ? roleName : path;
  const credentials = secret(path);
  const binding = rbac(`${kind}Binding`, rolePath, {
    roleRef: { apiGroup: 'rbac.authorization.k8s.io', kind, name: roleName },
    subjects: [{ kind: 'ServiceAccount', namespace: home, name }],
  });
  const workload = deployment(path, undefined, { serviceAccountName: name });
  const all = [
    manifest('v1', 'ServiceAccount', path),
    credentials,
    rbac(kind, rolePath, { rules }),
    binding,
    workload,
  ];
  return { workload, binding, credentials, all };
}

function warning({ apiVersion, kind, metadata }: Manifest, message: string): Manifest {
  const { namespace, name, uid } = metadata;
  return manifest('v1', 'Event', `${namespace ?? 'default'}/${name}.${uid}`, {
    type: 'Warning',
    reason: 'CleanupFailed',
    message,
    involvedObject: { apiVersion, kind, namespace, name, uid },
  });
}
