// What ingress-gce and cloud-provider-gcp make for a Service of type LoadBalancer.
import { defaultBalancerName } from '../../../../model/cloud/balancer-name.ts';
import { describe } from '../../../../model/resource.ts';
import { carriesAnyId, carriesId } from './cluster-ids.ts';
import { counterIn, defaultBalancerNameIn, l4Names } from './names.ts';
import {
  isNodeTag,
  NO_CLUSTER_NAMED,
  nodeTags,
  tieToCluster,
  type Origins,
  type Search,
} from './origin.ts';
import { keyOf, type Part } from './parts.ts';

/** The parts whose names hold a hash of the cluster, the namespace and the name. */
export function hashedServiceOrigins({ graph, ids }: Search): Origins {
  const origins: Origins = new Map();
  for (const part of graph.parts) {
    const { name, described } = part;
    if (!described.service || described.clusterUid || !carriesId(name, ids)) continue;
    if (!l4Names(ids.kubeSystemUid, described.service, counterIn(name)).includes(name)) continue;
    const owner = { kind: 'Service', ...described.service };
    const proof = `Its name and description are those that this cluster's controller gives it for ${describe(owner)}.`;
    origins.set(part, { owners: [owner], proof, balancer: keyOf(owner) });
  }
  return origins;
}

/** The parts that are named after a Service's UID. Neither name nor description gives a cluster. */
export function uidServiceOrigins(search: Search): Origins {
  const { graph, ids, scope } = search;
  const live = new Map(
    scope.exposures
      .filter(({ kind }) => kind === 'Service')
      .map((service) => [defaultBalancerName(service.uid), service]),
  );
  const recorded = new Set(ids.serviceUids.map(defaultBalancerName));
  const origins: Origins = new Map();

  for (const [balancer, parts] of Map.groupBy(graph.parts, (it) =>
    defaultBalancerNameIn(it.name),
  )) {
    if (!balancer) continue;
    const service =
      live.get(balancer) ?? parts.find((it) => it.described.service)?.described.service;
    const owners = (service ? [service] : []).map(({ namespace, name }) => ({
      kind: 'Service',
      namespace,
      name,
      balancerName: balancer,
    }));
    const whose = owners[0] ? describe(owners[0]) : 'a Service';
    const made = parts.filter(({ described, ...part }) =>
      described.service
        ? service && keyOf(described.service) === keyOf(service)
        : namesNoService(part),
    );
    const known = live.has(balancer) || recorded.has(balancer);
    const tie = known ? undefined : tieToCluster(made, search);
    if (!known && !tie && showsOtherCluster(parts, search)) continue;
    const proof = known
      ? `Its name holds the UID of ${whose} of this cluster.`
      : `It was made for ${whose}${tie ? `, and ${tie}` : ''}.`;
    const doubt = known || tie ? undefined : NO_CLUSTER_NAMED;
    for (const part of made) origins.set(part, { owners, proof, balancer, doubt });
  }
  return origins;
}

/** cloud-provider-gcp describes a legacy health check by its own name, and one firewall rule not at all. */
function namesNoService({ kind, name, description }: Omit<Part, 'described'>): boolean {
  return kind === 'HttpHealthCheck'
    ? description === `{"kubernetes.io/service-name":"${name}"}`
    : kind === 'Firewall' && name.endsWith('-hc') && !description;
}

function showsOtherCluster(parts: Part[], { graph, ids }: Search): boolean {
  const tags = parts.flatMap(({ targetTags }) => targetTags);
  return (
    graph.reachedFrom(parts).some(({ name }) => carriesAnyId(name)) ||
    (tags.some(isNodeTag) && nodeTags(graph, ids).size > 0)
  );
}
