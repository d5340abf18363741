// The findings for a project's load balancers: what goes and in which order, and what stays.
import {
  after,
  isToBeDeleted,
  keep,
  type ResourceDecision,
} from '../../../../model/cloud/decision.ts';
import type { CloudFinding } from '../../../../model/cloud/findings.ts';
import { recall } from '../../../../model/cloud/scope.ts';
import { describe, type Named } from '../../../../model/resource.ts';
import { resourceOf, uidOf } from './compute.ts';
import type { GcpRuleContext } from './context.ts';
import { decideByOrigin } from './decision.ts';
import type { Origin, Origins } from './origin.ts';
import { memoOf, originsOf } from './origins.ts';
import { PART_COLLECTIONS, PartGraph, type Part } from './parts.ts';

type Findings = Map<Part, CloudFinding>;

export function decideBalancers(parts: Part[], context: GcpRuleContext): CloudFinding[] {
  const { scope } = context;
  const graph = new PartGraph(parts);
  const origins = originsOf(graph, scope);
  linkFirewalls(graph, origins);
  const findings: Findings = new Map();
  const inOrder = Object.keys(PART_COLLECTIONS).flatMap((kind) => graph.ofKind(kind));

  for (const part of inOrder) {
    const origin = origins.get(part);
    const users = graph.usersOf(part).map((path) => {
      const user = graph.at(path);
      return { name: user ? describe(user) : path, finding: user && findings.get(user) };
    });
    const going = users.flatMap(({ finding }) => (finding?.decision === 'delete' ? finding : []));
    const own = origin && decideByOrigin(part, origin, scope, graph);
    const holder = users.find(({ finding }) => !isToBeDeleted(finding));
    const decided =
      own?.decision === 'delete'
        ? holder
          ? { ...keep(`${holder.name} uses it, and stays.`), owners: own.owners }
          : afterUsers(part, own, going, context)
        : (own ?? keptFor(part, going, origin));
    if (!decided) continue;
    findings.set(part, {
      resource: resourceOf(context, part.kind, part),
      after: [],
      createdAt: part.creationTimestamp,
      ...decided,
      owners: decided.owners ?? [],
      memo: { ...decided.memo, ...(origin && memoOf(origin)) },
    });
  }
  addAddresses(findings, graph, context);
  return [...findings.values()];
}

/** Nothing refers to a firewall rule, but a load balancer that stays needs its own. */
function linkFirewalls(graph: PartGraph, origins: Origins): void {
  const balancers = Map.groupBy(origins.keys(), (part) => origins.get(part)?.balancer);
  balancers.delete(undefined);
  for (const parts of balancers.values()) {
    const users = parts.filter(({ kind }) => /ForwardingRule|BackendService|TargetPool/.test(kind));
    for (const firewall of parts.filter(({ kind }) => kind === 'Firewall'))
      for (const user of users) graph.link(user.path, firewall.path);
  }
}

function afterUsers(
  part: Part,
  own: ResourceDecision,
  users: CloudFinding[],
  { scope }: GcpRuleContext,
): ResourceDecision {
  const late = users.some(({ phase }) => phase === 'leftovers');
  const phase = late ? 'leftovers' : own.phase;
  // An Ingress's finalizer also guards its backend services, but not their NEGs.
  const guarded = !phase && ['BackendService', 'HealthCheck'].includes(part.kind);
  const earlier = recall(scope, uidOf(part))?.owners ?? [];
  const inherited = guarded ? [...earlier, ...users.flatMap(({ owners }) => owners)] : [];
  return {
    ...own,
    phase,
    owners: late ? [] : distinct([...(own.owners ?? []), ...inherited]),
    after: after(users, 'Compute refuses to delete what is in use'),
  };
}

const distinct = (owners: Named[]) => [...new Map(owners.map((it) => [describe(it), it])).values()];

/** Why a part stays though it is used by one that goes. */
function keptFor(part: Part, users: CloudFinding[], origin?: Origin): ResourceDecision | undefined {
  const [user] = users;
  // What the whole cluster shares was never the environment's.
  if (!user || origin?.shared) return undefined;
  const used = `${describe(user.resource)} uses it, but`;
  if (origin?.owners[0]) return keep(`${used} it belongs to ${describe(origin.owners[0])}.`);
  if (part.kind === 'SslCertificate')
    return keep(`${used} it is a pre-shared or Google-managed certificate.`);
  const why =
    part.kind === 'Address'
      ? 'it is a static address that a user reserved'
      : "nothing shows that this cluster's controllers made it";
  return { ...keep(`${used} ${why}.`), owners: distinct(users.flatMap((it) => it.owners)) };
}

/**
 * Says where each load balancer answers, so that its DNS records go first. One finding stands for
 * each address that is given up, so that a record which would dangle is asked about once.
 */
function addAddresses(findings: Findings, graph: PartGraph, { scope }: GcpRuleContext): void {
  for (const [ip, holders] of Map.groupBy(
    graph.ofKind('ForwardingRule', 'Address'),
    (it) => it.ip,
  )) {
    const found = holders.flatMap((part) => findings.get(part) ?? []);
    const [first, ...rest] = found.filter(isToBeDeleted);
    if (!ip) continue;
    for (const kept of found.filter((it) => !isToBeDeleted(it))) kept.addresses = [ip];
    const staysReserved = holders
      .filter((part) => isToBeDeleted(findings.get(part)))
      .flatMap((part) => graph.usedBy(part))
      .some((part) => part.kind === 'Address' && !isToBeDeleted(findings.get(part)));
    if (!first || staysReserved) continue;
    const chosen = scope.remembered.find((it) => isToBeDeleted(it) && it.addresses?.includes(ip));
    const lead = [first, ...rest].find((it) => it.resource.uid === (chosen ?? first).resource.uid);
    if (!lead) continue;
    lead.addresses = [ip];
    for (const other of lead === first ? rest : []) {
      if (!other.after.some(({ uid }) => uid === lead.resource.uid))
        other.after.push(...after([lead], 'Both answer at the same address'));
    }
  }
}
