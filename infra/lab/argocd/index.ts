// Real Argo CD, as plain processes beside a lab cluster. It deploys from Git repositories on disk.
import { execFile } from 'node:child_process';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { pathToFileURL } from 'node:url';
import { promisify } from 'node:util';
import type { Manifest } from '../kube-admin.ts';
import type { LabCluster } from '../kubernetes.ts';
import { eventually, removeFolder, scratchFolder, tool } from '../process.ts';
import { HOME, install } from './install.ts';
import { startPrograms } from './programs.ts';

export const RESOURCES_FINALIZER = 'resources-finalizer.argocd.argoproj.io';

/** It lives in the namespace `argocd`. `generators` also starts the ApplicationSet controller. */
export async function startArgoCd(cluster: LabCluster, { generators = false } = {}) {
  const { admin } = cluster;
  const folder = scratchFolder('argocd');
  const { Application, ApplicationSet } = await install(admin);
  const programs = await startPrograms(cluster, folder, generators);

  /** Makes these manifests all that the repository holds, and returns it as a `source`. */
  async function commit(repository: string, manifests: Manifest[]) {
    const cwd = join(folder, 'git', repository);
    mkdirSync(cwd, { recursive: true });
    const documents = manifests.map((each) => JSON.stringify(each));
    writeFileSync(join(cwd, 'manifests.yaml'), documents.join('\n---\n'));
    const author = ['-c', 'user.name=Lab', '-c', 'user.email=lab@example.com'];
    const env = { PATH: process.env.PATH, HOME: folder };
    for (const args of [['init'], ['add', '.'], [...author, 'commit', '--message=Deploy']])
      await promisify(execFile)(tool('git'), args, { cwd, env });
    return { repoURL: pathToFileURL(cwd).href, path: '.', targetRevision: 'HEAD' };
  }

  /** The spec of an Application that syncs, prunes and heals by itself. */
  const specFor = (source: object, namespace: string) => ({
    project: 'default',
    source,
    destination: { server: 'https://kubernetes.default.svc', namespace },
    syncPolicy: {
      automated: { prune: true, selfHeal: true },
      // Validation would download and parse the OpenAPI schema for each object.
      syncOptions: ['CreateNamespace=true', 'Validate=false'],
    },
  });

  /** Commits the manifests, and returns an Application for them. `path` may be `namespace/name`. */
  async function application(path: string, namespace: string, manifests: Manifest[]) {
    return Application(path.includes('/') ? path : `${HOME}/${path}`, {
      metadata: { finalizers: [RESOURCES_FINALIZER] },
      spec: specFor(await commit(path.replace('/', '_'), manifests), namespace),
    });
  }

  /** Waits until the Application exists and has synced, and returns it. */
  async function synced(wanted: Manifest): Promise<Manifest> {
    return eventually(`Argo CD to sync ${wanted.metadata.name}`, async () => {
      const now = await admin.get(wanted);
      const status = now?.status as { sync?: { status: string } } | undefined;
      if (status?.sync?.status === 'Synced' && !now?.operation) return now;
      await sleep(400);
      throw new Error(JSON.stringify(status));
    });
  }

  return {
    Application,
    ApplicationSet,
    commit,
    specFor,
    application,
    synced,
    /** The usual case: commits, creates the Application, and waits for its first sync. */
    deploy: async (path: string, namespace: string, manifests: Manifest[]) =>
      synced(await admin.create(await application(path, namespace, manifests))),
    output: () => programs.map((program) => program.output()).join('\n'),
    async stop() {
      await Promise.all(programs.map((program) => program.stop()));
      removeFolder(folder);
    },
  };
}
