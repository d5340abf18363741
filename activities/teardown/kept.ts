// What stays drops out of the listings once the thing that tied it to the environment is gone, so
// it is read again before it is called kept.
import pLimit from 'p-limit';
import { messageOf } from '../../model/errors.ts';
import type { Ledger } from '../../model/execution/ledger.ts';
import { noLongerOwned } from '../../model/execution/observation.ts';
import type { ObservedSummary } from '../../model/execution/receipt.ts';
import type { Environment } from '../../model/planning/environment.ts';
import type { TaskPlan } from '../../model/planning/planner.ts';
import { describe, type Explained } from '../../model/resource.ts';
import { hasStatus, type KubeApi } from '../kubernetes/api.ts';
import { kindOf } from '../kubernetes/discovery.ts';
import { get } from '../kubernetes/read.ts';
import type { ObservedCloud } from '../providers/cloud.ts';

export interface KeptSources {
  env: Environment;
  plan: TaskPlan;
  ledger: Ledger;
  /** Absent when the cluster is gone or going. */
  api?: KubeApi;
  /** Whether its provider has confirmed that the cluster is gone. */
  clusterGone: boolean;
  cloud: ObservedCloud;
}

type KeptState = 'alive' | { gone: string } | { unknown?: string };

const AT_ONCE = 8;
const GONE = { gone: 'It was to be kept, but it no longer exists.' };

export async function confirmKept(
  sources: KeptSources,
): Promise<Required<Pick<ObservedSummary, 'kept' | 'notKept' | 'notChecked'>>> {
  const { plan, ledger, cloud } = sources;
  const listed = new Set(plan.kept.map(({ uid }) => uid));
  const candidates = [
    ...plan.kept,
    ...noLongerOwned(cloud, ledger).filter(({ uid }) => !listed.has(uid)),
  ];
  const planned = new Set(
    [...candidates, ...plan.toDelete, ...plan.tasks.map(({ target }) => target)].map(
      ({ uid }) => uid,
    ),
  );
  const all = [
    ...candidates,
    ...[...ledger.spared.values()].filter(({ uid }) => !planned.has(uid)),
  ];
  const result = {
    kept: [] as Explained[],
    notKept: [] as Explained[],
    notChecked: [] as string[],
  };
  const states = await pLimit(AT_ONCE).map(all, async (resource) => ({
    resource,
    state:
      resource.system === 'kubernetes'
        ? await readObject(resource, sources)
        : cloudState(resource, sources, listed.has(resource.uid)),
  }));
  for (const { resource, state } of states) {
    if (state === 'alive') result.kept.push(resource);
    else if ('gone' in state)
      result.notKept.push({
        ...resource,
        reason: `${state.gone} Why it was to be kept: ${resource.reason}`,
      });
    else if (state.unknown) result.notChecked.push(uncheckedKept(resource, state.unknown));
  }
  return result;
}

export function uncheckedKept(resource: Explained, why: string): string {
  return `Whether ${describe(resource)}, which was to be kept, still exists: ${why}`;
}

function cloudState(
  { uid }: Explained,
  { cloud, ledger }: KeptSources,
  justListed: boolean,
): KeptState {
  if (cloud.absent.has(uid)) return GONE;
  if (justListed || cloud.alive.has(uid)) return 'alive';
  // The provider has already said why it could not be read.
  return ledger.gone.has(uid) ? GONE : {};
}

async function readObject(
  resource: Explained,
  { env, api, clusterGone }: KeptSources,
): Promise<KeptState> {
  const { inventory } = env;
  const { uid, name, namespace } = resource;
  if (clusterGone) return { gone: 'It went with the cluster.' };
  if (!api) return { unknown: 'the cluster cannot be read.' };
  if (inventory.get(uid)) {
    const home = inventory.find('Namespace', undefined, namespace ?? '');
    return home?.deletedAt && env.hasUid(uid) && env.removesEverything
      ? { gone: 'It was to be kept, but its namespace is being deleted, which cannot be undone.' }
      : 'alive';
  }
  const kind = kindOf(inventory.kinds, resource);
  if (!kind) return inventory.mightHide(resource) ? { unknown: 'its API does not answer.' } : GONE;
  try {
    const object = await get(api, { ...kind, name, namespace });
    if (!object) return GONE;
    return object.uid === uid
      ? 'alive'
      : { gone: 'It was to be kept, but another object has replaced it.' };
  } catch (error) {
    if (!hasStatus(error, 403) && !inventory.mightHide(resource)) throw error;
    return { unknown: messageOf(error) };
  }
}
