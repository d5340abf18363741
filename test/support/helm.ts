// Helm's records and annotations, written as Helm writes them.
import { randomUUID } from 'node:crypto';
import { gzipSync } from 'node:zlib';
import { manifest, podSpec } from '../../infra/lab/manifests.ts';
import { object } from './evidence.ts';

export const RBAC = 'rbac.authorization.k8s.io/v1';

export const installedBy = (home = 'pr-1', name = 'app', annotations = {}) => ({
  labels: { 'app.kubernetes.io/managed-by': 'Helm' },
  annotations: {
    'meta.helm.sh/release-name': name,
    'meta.helm.sh/release-namespace': home,
    ...annotations,
  },
});

export const encode = (release) =>
  gzipSync(typeof release === 'string' ? release : JSON.stringify(release)).toString('base64');

/** The record of the release pr-1/app. */
export function record({ hooks = [], objects = [], revision = 1, kind = 'Secret', ...more } = {}) {
  const { status = 'deployed', metadata = {}, stored = {} } = more;
  const release = encode({
    name: 'app',
    namespace: 'pr-1',
    info: { status },
    manifest: objects.map((each) => `---\n${JSON.stringify(each)}\n`).join(''),
    hooks,
    ...stored,
  });
  return object(
    'v1',
    kind,
    `pr-1/sh.helm.release.v1.app.v${revision}`,
    {
      labels: { owner: 'helm', name: 'app', version: `${revision}` },
      resourceVersion: randomUUID(),
      ...metadata,
    },
    { data: { release: kind === 'Secret' ? btoa(release) : release } },
  );
}

export const hook = (plain, more = {}) => ({
  kind: plain.kind,
  name: plain.metadata.name,
  events: ['pre-delete'],
  manifest: JSON.stringify(plain),
  ...more,
});

export const job = (path = 'cleanup', pod = {}) =>
  manifest('batch/v1', 'Job', path, { spec: { template: { spec: podSpec(pod) } } });
