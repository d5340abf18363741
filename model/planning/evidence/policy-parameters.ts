import { boundPolicies } from '../../kubernetes/admission-policies.ts';
import type { KubeObject } from '../../kubernetes/object.ts';
import { describe } from '../../resource.ts';
import { listOf } from '../../text.ts';
import { usesAsParameter } from '../admission-policies.ts';
import type { Environment } from '../environment.ts';
import type { Evidence } from './evidence.ts';

/** An admission policy that has lost its parameter can deny every request that it governs. */
export function usedAsParameter(candidates: KubeObject[], env: Environment): Evidence[] {
  const types = new Set(boundPolicies(env.inventory).map(({ params }) => params?.type));
  return candidates
    .filter(({ type }) => types.has(type))
    .flatMap((object) =>
      usesAsParameter(object, env)
        .filter(({ breaksOutside }) => breaksOutside)
        .map(({ binding, deniedNamespaces }) => ({
          object,
          other: binding,
          harm: 'broken' as const,
          reason: `Without its parameter ${describe(object)}, ${describe(binding)} would deny requests in ${listOf(deniedNamespaces) || 'the cluster'}.`,
        })),
    );
}
