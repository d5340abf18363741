import type { ApprovalKind, ApprovalTarget } from '../approval.ts';
import type { CloudFinding } from '../cloud/findings.ts';
import type { Hook } from '../hooks/hook.ts';
import type { KubeObject } from '../kubernetes/object.ts';
import type { PatchOp, Undo } from '../kubernetes/patch.ts';
import { PHASES, type Phase, type Step } from '../plan.ts';
import type { Explained, Resource } from '../resource.ts';
import { count, shorten } from '../text.ts';

/** An edit, with a sentence on it for approvals and the receipt. */
export interface Edit {
  patch: PatchOp[];
  change: string;
  /** The controller's finalizer that it removes, which makes it a forcing. */
  finalizer?: string;
  undo?: Undo;
  /** Undone when the teardown ends, rather than by a restore. */
  temporary?: boolean;
}

export type Work =
  | { type: 'delete'; object: KubeObject; orphan?: boolean; first?: PatchOp[] }
  | { type: 'force-delete'; object: KubeObject }
  | { type: 'start'; object: KubeObject }
  | { type: 'edit'; object: KubeObject; edit: Edit }
  | { type: 'hook'; hook: Hook }
  | { type: 'cloud'; finding: CloudFinding; ownerTasks: string[] };

export interface Need {
  kind: ApprovalKind;
  /** Needs with the same kind and cause share one approval. */
  cause: string;
  reason: string;
  leaks: string[];
  finalizer?: string;
  /** What is approved, where that is more than one task's edit. */
  change?: string;
  /** The trouble may pass by itself, so it must last a little before anyone is asked. */
  transient?: boolean;
  /** Nothing at all starts until it is approved. */
  gate?: boolean;
}

/** A harm that the plan would do. No step at all starts until a person has approved it. */
export interface Gate {
  kind: 'delete-shared' | 'delete-new';
  target: ApprovalTarget;
  reason: string;
  leaks?: string[];
}

/** A step that is still to do, with all that execution needs. `toSteps` gives its public form. */
export interface Task extends Pick<
  Step,
  'id' | 'phase' | 'action' | 'reason' | 'after' | 'release'
> {
  target: Resource;
  work: Work;
  needs?: Need;
  /** An approval that it will come to need, once it has been tried. */
  expects?: ApprovalKind;
  /** Its controller gets until then to do it. */
  notBefore?: { at: number; reason: string };
  /** Why it will not be attempted. */
  blocked?: string;
  contents?: Resource[];
  /** What the garbage collector or a controller deletes with it, outside the namespaces. */
  alsoDeletes?: Explained[];
  gates?: Gate[];
}

/** Begins the id of a request to a generator to read its source again. */
export const REFRESH = 'refresh:';

export function deleteId({ uid }: Pick<Resource, 'uid'>): string {
  return `delete:${uid}`;
}

export function deletion(
  object: KubeObject,
  phase: Phase,
  reason: string,
  how: { orphan?: boolean; first?: PatchOp[] } = {},
): Task {
  const work = { type: 'delete' as const, object, ...how };
  return { id: deleteId(object), phase, action: 'delete', target: object, reason, after: [], work };
}

export function edition(
  id: string,
  object: KubeObject,
  phase: Phase,
  reason: string,
  edit: Edit,
): Task {
  const work = { type: 'edit' as const, object, edit };
  return {
    id,
    phase,
    action: phase === 'stop' ? 'stop' : 'edit',
    target: object,
    reason,
    after: [],
    work,
  };
}

export function rank(phase: Phase): number {
  return PHASES.indexOf(phase);
}

const MOST_REASONS = 5;

export function reasonsOf(gates: Gate[]): string {
  const reasons = [...new Set(gates.map(({ reason }) => shorten(reason, 600)))];
  const more = reasons.length - MOST_REASONS;
  return [
    ...reasons.slice(0, MOST_REASONS),
    ...(more > 0 ? [`(And ${count(more, 'more reason')}.)`] : []),
  ].join(' ');
}
