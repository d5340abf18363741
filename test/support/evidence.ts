// What the planner makes of pr-1, in a cluster that also has the namespace shop.
import { boundVolume, claim, namespace } from '../../infra/lab/manifests.ts';
import { nextActions } from '../../model/execution/next-actions.ts';
import { describe } from '../../model/resource.ts';
import { custom, situationOf } from './planning.ts';

export const OURS = { labels: { env: 'pr-1' } };
export const SELECTING = { spec: { namespaces: ['pr-1'], selector: 'env=pr-1' } };
export const PROTECT = { labels: { 'unwind/protect': 'true' } };
export const RETAIN = { labels: { 'unwind/retain': 'true' } };

/** An object whose UID tells it from one of the same name in another namespace. */
export function object(apiVersion: string, kind: string, path: string, metadata = {}, more = {}) {
  return custom(kind, path, { uid: `${kind} ${path}`, ...metadata }, more, apiVersion);
}

/** A claim, and the volume that it is bound to. */
export function disk(path: string, policy = 'Delete', handle = 'vol-1', metadata = {}) {
  const bound = claim(path, { uid: `PersistentVolumeClaim ${path}` });
  return [bound, boundVolume(bound, policy, handle, metadata)];
}

export function withNamespaces(manifests) {
  const given = manifests.filter(({ kind }) => kind === 'Namespace');
  const usual = ['pr-1', 'shop'].filter((name) => !given.some((it) => it.metadata.name === name));
  return [...usual.map((name) => namespace(name)), ...manifests];
}

export function judge(manifests, options = {}) {
  return outcomeOf(situationOf(withNamespaces(manifests), options));
}

export function outcomeOf(situation) {
  const { plan } = situation;
  const { asks, actions } = nextActions(situation);
  return {
    situation,
    asks,
    actions,
    /** The writes that would be sent now. */
    writes: plan.refusals.length > 0 ? [] : actions.map(({ task }) => describe(task.target)),
    refusals: plan.refusals.map(({ reason }) => reason),
    toDelete: plan.toDelete.map(describe),
    kept: Object.fromEntries(plan.kept.map((each) => [describe(each), each.reason])),
  };
}

/** It asks one question that says this, and nothing starts meanwhile. */
export function expectAsks({ asks, writes, refusals }, kind: string, text: string) {
  expect({ asks, writes, refusals }).toMatchObject({
    asks: [{ kind, reason: expect.stringContaining(text) }],
    writes: [],
    refusals: [],
  });
}

export function expectGoesAhead({ asks, writes, refusals }) {
  expect({ asks, refusals }).toEqual({ asks: [], refusals: [] });
  expect(writes).not.toEqual([]);
}
