// Works out whom each part of a project's load balancers was made for, if for this cluster at all.
import { z } from 'zod';
import type { CloudFinding, CloudScope } from '../../../../model/cloud/findings.ts';
import { describe } from '../../../../model/resource.ts';
import { clusterIdsOf, isShared } from './cluster-ids.ts';
import { uidOf } from './compute.ts';
import { backendOrigins, frontendOrigins } from './ingresses.ts';
import { defaultBalancerNameIn, negPrefix } from './names.ts';
import { NO_CLUSTER_NAMED, type Origin, type Origins, type Search } from './origin.ts';
import type { Part, PartGraph } from './parts.ts';
import { hashedServiceOrigins, uidServiceOrigins } from './services.ts';

const SHARED: Origin = {
  owners: [],
  shared: true,
  proof: "Its name holds this cluster's id, and the cluster's load balancers share it.",
};

export function originsOf(graph: PartGraph, scope: CloudScope): Origins {
  const { identity, remembered } = scope;
  const origins = identity
    ? byNames({ graph, ids: clusterIdsOf(identity), scope })
    : byDescriptions(graph);
  // The parts that proved another's origin may have been deleted since.
  const findings = new Map(remembered.map((finding) => [finding.resource.uid, finding]));
  for (const part of graph.parts) {
    const [now, before] = [origins.get(part), recalled(findings.get(uidOf(part)))];
    const isSettled = now && !now.doubt && (now.owners.length > 0 || now.shared);
    if (before && !isSettled) origins.set(part, before);
  }
  return origins;
}

function byNames(search: Search): Origins {
  const { graph, ids } = search;
  const rules = [frontendOrigins, backendOrigins, hashedServiceOrigins, uidServiceOrigins];
  const origins: Origins = new Map(rules.flatMap((rule) => [...rule(search)]));
  const doubtAbout = doubtsFromOtherClusters(search);
  for (const part of graph.parts) {
    const found = origins.get(part);
    const origin = found?.shared || isShared(part, ids) ? SHARED : found;
    if (origin) origins.set(part, { ...origin, doubt: origin.doubt ?? doubtAbout(part) });
  }
  return origins;
}

/** With no ids to compute names from, a description is enough to report a part, and no more. */
function byDescriptions(graph: PartGraph): Origins {
  return new Map(
    graph.parts.flatMap((part) => {
      const { ingress, service } = part.described;
      const named = ingress ?? service;
      if (!named) return [];
      const owner = { kind: ingress ? 'Ingress' : 'Service', ...named };
      const proof = `It was made for ${describe(owner)}.`;
      return [[part, { owners: [owner], proof, doubt: NO_CLUSTER_NAMED }]];
    }),
  );
}

/**
 * A cluster that was restored from another's backup has the same ingress-uid. NEGs tell the two
 * apart, since their descriptions hold the UID of kube-system.
 */
function doubtsFromOtherClusters({ graph, ids }: Search) {
  const { ingressUid } = ids;
  const isOurs = ({ described }: Part) => described.clusterUid === ids.kubeSystemUid;
  const isForeign = (part: Part) => !!part.described.clusterUid && !isOurs(part);
  const twin =
    ingressUid &&
    graph.parts.find((part) => isForeign(part) && part.name.startsWith(negPrefix(ingressUid)));
  return (part: Part): string | undefined => {
    if (!twin || !/^k8s1?-/.test(part.name) || part.described.clusterUid) return undefined;
    if (defaultBalancerNameIn(part.name)) return undefined;
    // A health check belongs with the backend service of its name.
    const alike = graph.ofKind('BackendService').filter(({ name }) => name === part.name);
    const reached = graph.reachedFrom([part, ...alike]);
    if (reached.some(isOurs) && !reached.some(isForeign)) return undefined;
    return `Another cluster has the same ingress-uid, as the NEG ${twin.name} shows, so it may be that cluster's.`;
  };
}

const Remembered = z.object({
  owners: z.array(
    z.object({
      kind: z.string(),
      namespace: z.string(),
      name: z.string(),
      balancerName: z.string().optional(),
    }),
  ),
  proof: z.string(),
  shared: z.boolean().optional(),
  balancer: z.string().optional(),
});

export function memoOf({ doubt, ...origin }: Origin): Record<string, string> {
  return doubt ? {} : { origin: JSON.stringify(origin) };
}

function recalled(finding?: CloudFinding): Origin | undefined {
  const text = finding?.memo?.origin;
  return text ? Remembered.parse(JSON.parse(text)) : undefined;
}
