// What a principal may do with specs, runs and approvals.
import { APPROVAL_KINDS } from '../../model/approval-kinds.ts';
import type { Question } from '../../model/approval.ts';
import type { Config } from '../../model/config/config.ts';
import { configuredName } from '../../model/policy.ts';
import type { RunRequest } from '../../model/run.ts';
import {
  namedNamespaces,
  reachesBeyondNames,
  type ClusterRef,
  type HoldSpec,
  type Spec,
} from '../../model/spec.ts';
import { isGroupName } from '../../model/stuck/adoption.ts';
import { allowsSelfApproval } from '../auth.ts';
import { isSamePerson, type Principal } from '../principal.ts';
import { Problem } from '../problem.ts';
import { hasScope, missingScope, requireScope, type Scope } from '../scope.ts';
import type { DecisionBody } from '../schemas.ts';
import {
  findRequest,
  noSuchRun,
  type ApiContext,
  type RequestOf,
  type RunKind,
} from './context.ts';

/** All that a spec could reach. Only plainly named namespaces are less than the whole cluster. */
export function scopeOf(config: Config, spec: Spec | HoldSpec): Scope {
  const cluster = canonicalCluster(config, spec.cluster);
  if ('controller' in spec || typeof spec.cluster !== 'string') return { cluster };
  if (reachesBeyondNames(spec)) return { cluster };
  return { cluster, namespaces: namedNamespaces(spec) };
}

/** A configured cluster keeps its own grants, however a request spells it. */
export function canonicalCluster(config: Config, ref: ClusterRef): ClusterRef {
  return typeof ref === 'string' ? ref : (configuredName(config, ref) ?? ref);
}

export function maySee(config: Config, principal: Principal, spec: Spec | HoldSpec): boolean {
  return hasScope(principal, 'viewer', scopeOf(config, spec));
}

/** The name counts as a namespace: whoever runs a teardown under a name keeps others from it. */
export function requireMayStart(config: Config, principal: Principal, spec: Spec): void {
  const { cluster, namespaces } = scopeOf(config, spec);
  const own = isGroupName(spec) ? [] : [spec.name];
  const named = namespaces && [...new Set([...own, ...namespaces])];
  requireScope(principal, 'requester', { cluster, namespaces: named });
}

/** A run that the principal may not view is a 404, like one that does not exist. */
export async function findVisible<K extends RunKind>(
  context: ApiContext,
  principal: Principal,
  id: string,
  ...kinds: [K, ...K[]]
): Promise<RequestOf<K>> {
  const request = await findRequest(context, id, ...kinds);
  if (!maySee(context.config, principal, request.spec)) throw noSuchRun(kinds[0], id);
  return request;
}

/** The run's scope, widened to whatever the question would let Unwind touch. */
export function scopeOfQuestion(
  config: Config,
  { spec }: RunRequest,
  { kind, targets }: Question,
): Scope {
  const { cluster, namespaces } = scopeOf(config, spec);
  if (!namespaces || APPROVAL_KINDS[kind].scope === 'cluster') return { cluster };
  const all = new Set(namespaces);
  // A hook belongs to its teardown, so whoever may decide for that may skip it.
  for (const target of targets.filter(({ system }) => system !== 'hook')) {
    const isNamespace = target.kind === 'Namespace' && target.apiVersion === 'v1';
    const namespace = isNamespace ? target.name : target.namespace;
    if (target.system !== 'kubernetes' || !namespace) return { cluster };
    all.add(namespace);
  }
  return { cluster, namespaces: [...all] };
}

/** Why the principal may not decide the question in that way, if so. */
export function objection(
  config: Config,
  principal: Principal,
  request: RunRequest,
  question: Question,
  decision: DecisionBody['decision'],
): Problem | undefined {
  const missing = missingScope(principal, 'approver', scopeOfQuestion(config, request, question));
  return missing ?? (decision === 'approve' ? ownRequest(config, principal, request) : undefined);
}

export function ownRequest({ auth }: Config, { name }: Principal, request: RunRequest) {
  if (allowsSelfApproval(auth) || !isSamePerson(auth, name, request.requestedBy)) return undefined;
  return new Problem(403, `${name} asked for this ${request.kind}, so cannot approve it.`);
}
