// Where a principal's roles apply. The page loads this file, so it imports no schema.
import { clusterLabel } from '../model/cluster-label.ts';
import type { Grant, Role } from '../model/config/auth.ts';
import type { ClusterRef } from '../model/spec.ts';
import { listOf, matchesPattern } from '../model/text.ts';
import type { Principal } from './principal.ts';
import { Problem } from './problem.ts';

export interface Scope {
  /** Left out, it means every cluster. */
  cluster?: ClusterRef;
  /** Left out, it means the whole cluster. */
  namespaces?: readonly string[];
}

/** Whether the principal has the role in all of the scope. Every role can view. */
export function hasScope({ grants }: Principal, role: Role, scope: Scope): boolean {
  const label = scope.cluster === undefined ? undefined : clusterLabel(scope.cluster);
  const here = grants.filter(
    (grant) => (role === 'viewer' || grant.roles.includes(role)) && coversCluster(grant, label),
  );
  if (here.some((grant) => !grant.namespaces)) return true;
  // A namespace pattern says nothing about a cluster that the config does not list.
  if (!scope.namespaces?.length || label === undefined || label.includes(':')) return false;
  const patterns = here.flatMap((grant) => grant.namespaces ?? []);
  return scope.namespaces.every((name) => patterns.some((one) => matchesPattern(name, one)));
}

/** The 403 for a principal that lacks the role in some of the scope. */
export function missingScope(principal: Principal, role: Role, scope: Scope): Problem | undefined {
  if (hasScope(principal, role, scope)) return undefined;
  const where = placeOf(scope);
  const detail = `This needs the ${role} role for ${where}, which ${principal.name} does not have.`;
  return new Problem(403, detail);
}

/** Throws a 403 unless the principal has the role in all of the scope. */
export function requireScope(principal: Principal, role: Role, scope: Scope): void {
  const problem = missingScope(principal, role, scope);
  if (problem) throw problem;
}

/** Whether the principal may view anything at all on the cluster. */
export function seesCluster({ grants }: Principal, cluster: string): boolean {
  return grants.some((grant) => coversCluster(grant, cluster));
}

/** Whether the principal may view any of the account's short-lived clusters. */
export function seesAccount({ grants }: Principal, account: string): boolean {
  const namesIt = (label: string) =>
    label.includes(':') && matchesPattern(account, label.slice(0, label.indexOf(':')));
  return grants.some(
    ({ clusters, namespaces }) => !namespaces && (clusters?.some(namesIt) ?? true),
  );
}

function coversCluster({ clusters }: Grant, label: string | undefined): boolean {
  if (!clusters) return true;
  if (label === undefined) return false;
  // A star stops at a colon, so that `pr*` does not take in every cluster of the account `prod`.
  const colons = (text: string) => text.split(':').length;
  return clusters.some((one) => colons(one) === colons(label) && matchesPattern(label, one));
}

function placeOf({ cluster, namespaces }: Scope): string {
  if (cluster === undefined) return 'every cluster';
  const label = clusterLabel(cluster);
  return namespaces?.length && !label.includes(':')
    ? `${listOf(namespaces)} on ${label}`
    : `the whole of ${label}`;
}
