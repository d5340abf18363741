// Questions about a scope that every cloud and DNS rule asks.
import type { Named } from '../resource.ts';
import type { CloudFinding, CloudScope, Exposure } from './findings.ts';

export function coversNamespace(scope: CloudScope, namespace: string | undefined): boolean {
  if (scope.wholeCluster || scope.namespaces === 'all') return true;
  return namespace !== undefined && scope.namespaces.includes(namespace);
}

/** No namespace is going, so only an owner that is provably gone puts anything in scope. */
export function seeksOrphans(scope: CloudScope): boolean {
  return scope.namespaces === 'all' && !scope.wholeCluster;
}

export const goes = ({ decision }: { decision: string }) => decision === 'goes';
export const stays = ({ decision }: { decision: string }) => decision === 'stays';

export function named({ kind, namespace, name }: Named): Named {
  return { kind, namespace, name };
}

export function exposureOf(scope: CloudScope, owner: Named): Exposure | undefined {
  return scope.exposures.find(
    ({ kind, namespace, name }) =>
      name === owner.name && namespace === owner.namespace && kind === owner.kind,
  );
}

export function recall(scope: CloudScope, uid: string): CloudFinding | undefined {
  return scope.remembered.findLast(({ resource }) => resource.uid === uid);
}

/** The earlier findings of these kinds in one account. */
export function recallKinds(
  { scope, account }: { scope: CloudScope; account: string },
  system: string,
  kinds: string[],
): CloudFinding[] {
  return scope.remembered.filter(
    ({ resource }) =>
      resource.system === system && resource.account === account && kinds.includes(resource.kind),
  );
}

/** Keeps a resource for an object that stays. The memo outlives the cluster that held the object. */
export function keptForUser(reason: string) {
  return { decision: 'keep', reason, memo: { keptForUser: 'true' } } as const;
}

export function stillKeptForUser(scope: CloudScope, uid: string): CloudFinding | undefined {
  const earlier = scope.exposures.length === 0 ? recall(scope, uid) : undefined;
  return earlier?.memo?.keptForUser ? earlier : undefined;
}

/** A host name or address in the form in which two can be compared. */
function canonicalHost(host: string): string {
  return host.toLowerCase().replace(/^dualstack\.|\.$/g, '');
}

export function answersAt(addresses: string[] | undefined, hosts: string[]): boolean {
  return hosts.some((host) => addresses?.some((a) => canonicalHost(a) === canonicalHost(host)));
}

/** The uids of a finding's resource and of all that goes with it. */
export function uidsIn({ resource, contents = [] }: CloudFinding): string[] {
  return [resource, ...contents].map(({ uid }) => uid);
}
