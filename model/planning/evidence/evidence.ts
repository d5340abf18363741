import type { KubeObject } from '../../kubernetes/object.ts';

/** A reason not to delete something that is the environment's. */
export interface Evidence {
  /** What would be deleted: a member, or something that goes with one. */
  object: KubeObject;
  /** Who would be harmed. It counts only if this is to stay. */
  other: KubeObject;
  /** `broken`: it loses something that it uses. `deleted`: it, or what it stands for, goes too. */
  harm: 'broken' | 'deleted';
  reason: string;
  /** It counts even if the other object goes too, because its external resource was meant to stay. */
  outlives?: boolean;
}
