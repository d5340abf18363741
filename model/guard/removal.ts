// Which workloads a deletion would stop from finalizing which objects.
import { RBAC_TYPES, SERVER_TYPES } from '../kubernetes/kinds.ts';
import type { KubeObject } from '../kubernetes/object.ts';
import { accountsBoundBy } from '../kubernetes/rbac.ts';
import { accountOf } from '../kubernetes/workloads.ts';
import type { ControllerIndex } from './controller-index.ts';
import { bindingsThrough, lostRights, type Right } from './lost-rights.ts';

export interface Removal {
  /** The workloads that it takes, or takes something from. */
  workloads: KubeObject[];
  /** Their ServiceAccounts, and any other that it concerns, which no known workload runs as. */
  accounts: string[];
  /** Whether one of `workloads` could no longer finalize the object. */
  disables(workload: KubeObject, object: KubeObject): boolean;
}

export function removalOf(target: KubeObject, index: ControllerIndex): Removal {
  if (RBAC_TYPES.includes(target.type)) return removalOfRights(target, index);
  const account =
    target.type === 'Namespace' ? `${target.name}/*` : `${target.namespace}/${target.name}`;
  const workloads = SERVER_TYPES.includes(target.type)
    ? [index.find(target) ?? target]
    : index.workloadsOf(account);
  return {
    workloads,
    accounts: target.type === 'ServiceAccount' ? [account] : [...new Set(workloads.map(accountOf))],
    disables: (workload) => workloads.includes(workload),
  };
}

function removalOfRights(target: KubeObject, index: ControllerIndex): Removal {
  const through = bindingsThrough(target, index);
  const subjects = [...new Set(through.flatMap(accountsBoundBy))];
  const workloads = new Set(subjects.flatMap((subject) => index.workloadsOf(subject)));
  const lost = new Map<string, Right[]>();
  return {
    workloads: [...workloads],
    accounts: [...new Set([...subjects, ...workloads.values().map(accountOf)])],
    disables(workload, object) {
      if (!workloads.has(workload)) return false;
      const account = accountOf(workload);
      const rights = lost.get(account) ?? lostRights(account, target, through, index);
      lost.set(account, rights);
      return rights.some((right) => isNeeded(right, workload, object));
    },
  };
}

/**
 * Nobody can tell which of its own rights a controller's cleanup uses, so all count where it runs,
 * where its object is, and in kube-system, where many elect their leader.
 */
function isNeeded(right: Right, workload: KubeObject, object: KubeObject): boolean {
  const { namespace, group, resource, direct } = right;
  const reaches = !namespace || namespace === object.namespace;
  if (direct) return reaches || namespace === workload.namespace || namespace === 'kube-system';
  return (
    reaches &&
    [object.group, '*'].includes(group) &&
    [object.plural, '*'].includes(resource.split('/')[0] ?? '')
  );
}
