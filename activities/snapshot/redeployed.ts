import type { KubeObject } from '../../model/kubernetes/object.ts';
import type { Scope } from '../../model/planning/scope.ts';
import { describe } from '../../model/resource.ts';
import { listOf } from '../../model/text.ts';
import { hasStatus, type KubeApi } from '../kubernetes/api.ts';
import { discover } from '../kubernetes/discovery.ts';
import { list } from '../kubernetes/read.ts';
import { restorerOf } from './recreate.ts';

const DEPLOYED_TYPES = ['Deployment.apps', 'StatefulSet.apps', 'DaemonSet.apps', 'CronJob.batch'];

export interface Redeployed {
  namespace: string;
  warning: string;
}

/** The scope's namespaces that someone has created again, or given workloads, since `since`. */
export async function findRedeployed(
  api: KubeApi,
  scope: Scope,
  liveNamespaces: KubeObject[],
  { since, deleted }: { since: string; deleted: Set<string> },
): Promise<Redeployed[]> {
  const planned = new Map(scope.namespaces.map(({ name, uid }) => [name, uid]));
  const present = liveNamespaces.filter(({ name }) => planned.has(name));
  if (present.length === 0) return [];
  const kinds = (await discover(api)).kinds.filter(({ type }) => DEPLOYED_TYPES.includes(type));
  const found = await Promise.all(
    present.map(async (namespace): Promise<Redeployed[]> => {
      const { name, uid } = namespace;
      const listings = kinds.map((kind) =>
        list(api, kind, { namespace: name }).catch((error: unknown) => {
          if (!hasStatus(error, 403)) throw error;
          return [];
        }),
      );
      const recreated = uid !== planned.get(name);
      const workloads = (await Promise.all(listings))
        .flat()
        .filter((object) => !restorerOf(object) && !deleted.has(object.uid))
        .filter(({ owners }) => owners.length === 0)
        .filter(({ createdAt }) => recreated || Date.parse(createdAt) > Date.parse(since));
      if (workloads.length === 0 && (!recreated || restorerOf(namespace))) return [];
      const beside = workloads.length > 0 ? listOf(workloads.map(describe)) : 'whatever it holds';
      const warning = `The namespace ${name} was deployed again after the teardown. The restored objects now stand beside ${beside}. Delete the ones that you do not want.`;
      return [{ namespace: name, warning }];
    }),
  );
  return found.flat();
}
