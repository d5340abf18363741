// No imports, so that the page can name phases without loading any schema.

/** In order. No Kubernetes step starts before those of every earlier phase are done. */
export const PHASE_TITLES = {
  generator: 'Wait for the generator to drop the environment',
  before: 'Run the hooks that come before any deletion',
  unblock: 'Clear what is in the way',
  stop: 'Stop what would recreate things',
  'pre-delete': "Run the Helm releases' pre-delete hooks",
  finalize: 'Let controllers finish their cleanup',
  drained: 'Run the hooks that need operators, claims or namespaces',
  release: 'Remove what that cleanup relied on',
  unhook: 'Remove webhooks, API services and GitOps objects',
  uninstall: "Remove the Helm releases' objects",
  'post-delete': "Run the Helm releases' post-delete hooks",
  namespaces: 'Remove namespaces',
  shared: 'Remove volumes and cluster-scoped objects',
  definitions: 'Remove CRDs',
  nodes: 'Remove autoscaled nodes',
  cluster: 'Delete the cluster',
  leftovers: 'Remove what the cluster left in the cloud',
  after: 'Run the hooks that come last',
};
export type Phase = keyof typeof PHASE_TITLES;
export const PHASES = Object.keys(PHASE_TITLES) as [Phase, ...Phase[]];
