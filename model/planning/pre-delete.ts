// When an Application with a PreDelete hook goes. Argo CD starts its cascade as soon as the hook ends.
import { hasControllerFinalizer } from '../controllers/finalizers.ts';
import { hasPreDeleteHook, syncWaveOf } from '../gitops/argo-deletion.ts';
import { MANAGER_TYPES, type Manager } from '../gitops/managers.ts';
import type { KubeObject } from '../kubernetes/object.ts';
import { referencesAmong } from '../kubernetes/references.ts';
import { describe } from '../resource.ts';
import type { Draft } from './draft.ts';
import { controllerHosts } from './finalizer-order.ts';

export interface Timing {
  /** Before the objects with finalizers. */
  early: boolean;
  /** Completes "It goes …". */
  when: string;
}

const LATE = 'once nothing that it deployed needs an order';

export function timingOf(manager: Manager, cascades: boolean, draft: Draft): Timing {
  const { object, deployed } = manager;
  const first = 'first, so that Argo CD runs its PreDelete hooks while everything still stands';
  if (!hasPreDeleteHook(object)) return { early: false, when: LATE };
  if (object.deletedAt) return { early: true, when: first };
  // A parent waits for its children.
  if (deployed.some(({ type }) => MANAGER_TYPES.includes(type)))
    return { early: false, when: LATE };
  if (!cascades) return { early: true, when: first };

  const held = draft.candidates.filter(
    (each) => hasControllerFinalizer(each) && !MANAGER_TYPES.includes(each.type),
  );
  // Nothing goes before its usual turn, and `drained` hooks still find its workloads and claims.
  if (held.length === 0) return { early: false, when: 'after Argo CD has run its PreDelete hooks' };
  const stranded = strandedBy(manager, held, draft);
  if (!stranded) return { early: true, when: first };
  const [user, needed] = stranded.map(describe);
  return {
    early: false,
    when: `after the objects with finalizers, as its cascade would delete ${needed} while ${user} still needs it. Its PreDelete hooks will not find those objects, unless ${needed} gets an earlier sync wave`,
  };
}

/** An object with a finalizer, and what it needs that the cascade would delete no later than it. */
function strandedBy({ deployed }: Manager, held: KubeObject[], draft: Draft) {
  const { inventory } = draft.env;
  const inCascade = new Set(
    deployed.map(({ type, namespace, name }) => inventory.find(type, namespace, name)),
  );
  // Argo CD deletes the highest wave first. What is outside the cascade goes after all of them.
  const waveOf = (object: KubeObject) => {
    const home = inventory.find('Namespace', undefined, object.namespace ?? '');
    const takers = [object, ...inventory.ancestorsOf(object), ...(home ? [home] : [])];
    return Math.max(...takers.filter((each) => inCascade.has(each)).map(syncWaveOf));
  };
  const referencesOf = referencesAmong(draft.candidates);
  for (const user of held) {
    const used = referencesOf(user).flatMap(({ target, certain }) => (certain ? target : []));
    const needed = [...controllerHosts(user, draft), ...used].find(
      (each) => waveOf(each) > -Infinity && waveOf(each) >= waveOf(user),
    );
    if (needed) return [user, needed];
  }
  return undefined;
}
