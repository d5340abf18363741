// Argo CD and Flux objects as their controllers leave them, and what the planner makes of them.
import { configMap, namespace } from '../../infra/lab/manifests.ts';
import { describe } from '../../model/resource.ts';
import { ago, custom, situationOf } from './planning.ts';

export const CASCADE = 'resources-finalizer.argocd.argoproj.io';
export const SETTINGS = configMap('pr-1/settings');
export const NEIGHBOUR = configMap('pr-12/settings');
const groupOf = ({ apiVersion }) => apiVersion.replace(/\/?[^/]*$/, '');

/** An item is a manifest, with `requiresPruning` if it has left the source, and maybe a `syncStatus`. */
export function application(path, target, items, metadata = {}, spec = {}) {
  const resources = items.map((item) => ({
    group: groupOf(item),
    kind: item.kind,
    name: item.metadata.name,
    namespace: item.metadata.namespace,
    requiresPruning: item.requiresPruning,
    status: 'syncStatus' in item ? item.syncStatus : 'Synced',
  }));
  const destination = { server: 'https://kubernetes.default.svc', namespace: target };
  const body = {
    spec: { destination, syncPolicy: { automated: {} }, ...spec },
    status: { resources, reconciledAt: ago(1), controllerNamespace: 'argocd' },
  };
  return custom(
    'Application',
    path,
    { finalizers: [CASCADE], ...metadata },
    body,
    'argoproj.io/v1alpha1',
  );
}

export const applicationSet = (path, spec = {}, status = {}) =>
  custom(
    'ApplicationSet',
    path,
    {},
    { spec: { generators: [{ pullRequest: {} }], ...spec }, status },
    'argoproj.io/v1alpha1',
  );

const FLUX_GROUPS = {
  Kustomization: 'kustomize.toolkit.fluxcd.io',
  HelmRelease: 'helm.toolkit.fluxcd.io',
};

/** With no items, it has no inventory. */
export function flux(kind, path, spec = {}, items, metadata = {}) {
  const entries = items?.map((item) => ({
    id: [item.metadata.namespace ?? '', item.metadata.name, groupOf(item), item.kind].join('_'),
  }));
  const status = entries && { inventory: { entries } };
  return custom(
    kind,
    path,
    metadata,
    { spec, status },
    `${FLUX_GROUPS[kind] ?? 'fluxcd.controlplane.io'}/v1`,
  );
}

export const trackedBy = (name, { kind, metadata }) => ({
  annotations: {
    'argocd.argoproj.io/tracking-id': `${name}:/${kind}:${metadata.namespace ?? ''}/${metadata.name}`,
  },
});

const GITOPS = { namespaces: ['argocd', 'flux-system'], generatorTimeout: '45m' };

/** Plans pr-1 beside pr-12. A later manifest replaces one of the same name. */
export function planWith(manifests, { gitops = GITOPS, ...options } = {}) {
  const all = [namespace('pr-1'), namespace('pr-12'), SETTINGS, NEIGHBOUR, ...manifests];
  const situation = situationOf(all, { cluster: { gitops }, ...options });
  const { tasks, refusals, generators, kept } = situation.plan;
  return {
    situation,
    steps: tasks.map(
      ({ action, target, needs }) =>
        `${action} ${describe(target)}${needs ? ` (${needs.kind})` : ''}`,
    ),
    refusals: refusals.map(({ reason }) => reason),
    awaited: generators.map(({ object }) => describe(object)),
    kept: kept.map(describe),
  };
}
