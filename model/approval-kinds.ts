// No imports, so that the page and the workflows can use this without loading any schema.

interface ApprovalKindInfo {
  /** What approving does, as a heading. */
  title: string;
  /**
   * Where the approver must hold that role. `targets`: in the run's namespaces and its targets'.
   * `cluster`: in the whole cluster, because approving affects more than the targets.
   */
  scope: 'targets' | 'cluster';
}

export const APPROVAL_KINDS = {
  'force-finalizer': { title: 'Remove a finalizer by force', scope: 'targets' },
  'start-controller': { title: 'Start a controller that is scaled to zero', scope: 'targets' },
  'force-delete': { title: 'Delete by force', scope: 'targets' },
  'remove-blocker': { title: 'Remove a blocker outside the environment', scope: 'cluster' },
  'assume-cluster-gone': { title: 'Assume that the cluster is gone', scope: 'cluster' },
  'lift-protection': { title: 'Lift a protection', scope: 'targets' },
  'delete-unproven': { title: 'Delete without proof of ownership', scope: 'targets' },
  'delete-shared': { title: 'Delete something that others use', scope: 'cluster' },
  'delete-new': { title: 'Delete what was deployed after the teardown began', scope: 'targets' },
  'skip-hook': { title: 'Go on without a hook', scope: 'targets' },
} as const satisfies Record<string, ApprovalKindInfo>;

export type ApprovalKind = keyof typeof APPROVAL_KINDS;
