// The planner's input, made from plain manifests.
import { manifest } from '../../infra/lab/manifests.ts';
import { Approvals } from '../../model/execution/approvals.ts';
import { historyOf } from '../../model/execution/history.ts';
import { Ledger } from '../../model/execution/ledger.ts';
import { Inventory } from '../../model/kubernetes/inventory.ts';
import { groupOf, typeOf } from '../../model/kubernetes/kinds.ts';
import { toObject } from '../../model/kubernetes/object.ts';
import { Environment } from '../../model/planning/environment.ts';
import { decideKept } from '../../model/planning/keeping.ts';
import { buildPlan } from '../../model/planning/planner.ts';
import { resolveScope } from '../../model/planning/scope.ts';
import { Spec } from '../../model/spec.ts';

export const NOW = Date.parse('2026-01-01T12:00:00Z');
export const ago = (seconds: number) => new Date(NOW - seconds * 1000).toISOString();
export const uidOf = ({ kind, metadata }) =>
  metadata.uid ?? `${kind}/${metadata.name}${metadata.namespace === 'pr-12' ? '@pr-12' : ''}`;
export const owner = (object) => ({ ownerReferences: [{ uid: uidOf(object) }] });
export const uids = (resources) => resources.map(({ uid }) => uid);
export const HELD = { finalizers: ['example.com/cleanup'] };
export const custom = (kind, path, metadata = {}, more = {}, apiVersion = 'example.com/v1') =>
  manifest(apiVersion, kind, path, { metadata, ...more });

export function objectOf(plain) {
  const { apiVersion, kind, metadata } = plain;
  const group = groupOf(apiVersion);
  const apiKind = {
    apiVersion,
    kind,
    group,
    type: typeOf(kind, group),
    plural: `${kind.toLowerCase()}s`,
    namespaced: !!metadata.namespace,
  };
  return toObject(apiKind, { ...plain, metadata: { ...metadata, uid: uidOf(plain) } }, true);
}

export function environmentOf(manifests, spec = {}, cluster = {}, { scope, history } = {}) {
  const objects = manifests.map(objectOf);
  const inventory = new Inventory(
    [...new Map(objects.map((object) => [object.type, object])).values()],
    NOW,
  );
  inventory.add(objects);
  for (const { type } of objects) inventory.readInFull.add(type);
  inventory.searchedEverywhere = true;
  const parsed = Spec.parse({ name: 'pr-1', cluster: 'preview', ...spec });
  const policy = {
    config: { protectedNamespaces: [], controllers: [] },
    cluster: { protectedNamespaces: [], ...cluster },
  };
  return new Environment(
    parsed,
    scope ?? resolveScope(parsed, inventory),
    inventory,
    policy,
    history,
  );
}

export function situationOf(
  manifests,
  { spec = {}, cluster = {}, findings = [], journal = [], asked = [], scope } = {},
) {
  const ledger = new Ledger([{ at: NOW }, ...journal]);
  const approvals = new Approvals(asked);
  const env = environmentOf(manifests, spec, cluster, {
    scope,
    history: historyOf(ledger, approvals),
  });
  const plan = buildPlan(env, decideKept(env), findings, ledger.deletions);
  return { env, plan, ledger, approvals, clock: NOW, giveUpMs: 3_600_000 };
}

/** An approval of an ask, as the workflow and the archive would hold it. */
export function answered(ask, state: string, id = 'ap-1') {
  return {
    question: { id, askedAt: ago(1), ...ask },
    status: { id, kind: ask.kind, state, summary: '' },
  };
}
