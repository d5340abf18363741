// What ingress-gce makes for an Ingress: its frontend, and a backend for each Service port.
import { describe } from '../../../../model/resource.ts';
import { carriesAnyId, carriesId, isShared } from './cluster-ids.ts';
import {
  ingressV1Names,
  ingressV2Names,
  isNegName,
  negNames,
  negPrefix,
  readingsOf,
  withoutSecretHash,
  type ObjectName,
} from './names.ts';
import {
  NO_CLUSTER_NAMED,
  tieToCluster,
  type Origin,
  type Origins,
  type Owner,
  type Search,
} from './origin.ts';
import { keyOf, type Part } from './parts.ts';

const V2_FINALIZER = 'networking.gke.io/ingress-finalizer-V2';

/** What follows `k8s-` or `k8s2-` in each kind's names. */
const FRONTEND: Record<string, RegExp> = {
  ForwardingRule: /^k8s(2-f[rs]|-fws?)-/,
  TargetHttpProxy: /^k8s2?-tp-/,
  TargetHttpsProxy: /^k8s(2-ts|-tps)-/,
  Address: /^k8s(2-fr|-fw)-/,
  SslCertificate: /^k8s(2-cr|-ssl)-/,
  UrlMap: /^k8s(2-[ur]m|-um)-/,
};
/** The controller gives the other kinds no description. */
const DESCRIBED = ['ForwardingRule', 'TargetHttpProxy', 'TargetHttpsProxy'];

const as = (kind: string, { namespace, name }: ObjectName): Owner => ({ kind, namespace, name });

export function frontendOrigins(search: Search): Origins {
  const { graph, ids } = search;
  const parts = graph.parts.filter(({ kind, name }) => FRONTEND[kind]?.test(name));
  const ownersByName = ingressesByName(parts, search);
  const ownersOf = ({ name }: Part) => ownersByName.get(withoutSecretHash(name)) ?? [];
  const origins: Origins = new Map();

  for (const part of parts) {
    const { kind, name, description, described } = part;
    const owners = ownersOf(part);
    const named = owners.find(
      (owner) => described.ingress && keyOf(owner) === keyOf(described.ingress),
    );
    if (DESCRIBED.includes(kind) ? !named : description) continue;
    const owner = named ?? owners[0];
    if (!owner) {
      const proof = "Its name holds this cluster's id, and is not that of any Ingress that exists.";
      if (carriesId(name, ids)) origins.set(part, { owners, proof });
      continue;
    }
    const evidence = named ? 'Its name and description are those' : 'Its name is the one';
    const proof = `${evidence} that this cluster's controller gives it for ${describe(owner)}.`;
    if (carriesId(name, ids)) {
      origins.set(part, { owners, proof });
      continue;
    }
    const together = parts.filter((other) => ownersOf(other).includes(owner));
    const tie = tieToCluster(
      together.filter((it) => it.kind !== 'SslCertificate'),
      search,
    );
    const cut = `Its name fits ${describe(owner)}, but is cut off before the cluster's id`;
    if (tie) origins.set(part, { owners, proof: `${cut}, and ${tie}.` });
    else if (!graph.reachedFrom(together).some((it) => carriesAnyId(it.name)))
      origins.set(part, { owners, proof: `${cut}.`, doubt: NO_CLUSTER_NAMED });
  }
  return origins;
}

/** Computes the names of every Ingress that exists, or that some description or name suggests. */
function ingressesByName(parts: Part[], { ids, scope }: Search): Map<string, Owner[]> {
  const byName = new Map<string, Owner[]>();
  const add = (ingresses: ObjectName[], namesOf: (ingress: ObjectName) => string[]) => {
    for (const ingress of new Map(ingresses.map((it) => [keyOf(it), it])).values()) {
      const owner = as('Ingress', ingress);
      for (const name of namesOf(ingress)) byName.set(name, [...(byName.get(name) ?? []), owner]);
    }
  };
  const live = scope.exposures.filter(({ kind }) => kind === 'Ingress');
  const described = (prefix: string) =>
    parts.flatMap((it) => (it.name.startsWith(prefix) && it.described.ingress) || []);
  const spelled = parts
    .filter(({ name }) => name.startsWith('k8s2-') && carriesId(name, ids))
    .flatMap(({ name }) => readingsOf(name.split('-').slice(3, -1).join('-')));
  const { kubeSystemUid, ingressUid } = ids;
  add([...live, ...described('k8s2-'), ...spelled], (it) => ingressV2Names(kubeSystemUid, it));
  if (ingressUid) {
    const older = live.filter(({ finalizers }) => !finalizers.includes(V2_FINALIZER));
    add([...older, ...described('k8s-')], (it) => ingressV1Names(ingressUid, it));
  }
  return byName;
}

/** NEGs, and the backend services and health checks of Ingresses. */
export function backendOrigins({ graph, ids }: Search): Origins {
  const { kubeSystemUid, ingressUid } = ids;
  const origins: Origins = new Map();
  const forService = (service: ObjectName, evidence: string): Origin => {
    const owner = as('Service', service);
    return { owners: [owner], proof: `${evidence} ${describe(owner)}.` };
  };
  const groups = graph.ofKind('NetworkEndpointGroup');
  for (const group of groups) {
    const { clusterUid, service } = group.described;
    if (service && clusterUid === kubeSystemUid)
      origins.set(group, forService(service, "Its description holds this cluster's UID and names"));
  }
  if (!ingressUid) return origins;

  const isForNodePort = (name: string) => /^k8s-be-\d+--(.+)$/.exec(name)?.[1] === ingressUid;
  const parts = graph
    .ofKind('BackendService', 'HealthCheck', 'NetworkEndpointGroup')
    .filter(({ name }) => name.startsWith(negPrefix(ingressUid)) || isForNodePort(name));
  // A backend service, its health check and its NEGs end alike.
  const ending = ({ name }: Part) => (isForNodePort(name) ? name : name.slice(-8));
  const alike = Map.groupBy(parts, ending);
  for (const part of parts.filter(({ described }) => !described.clusterUid)) {
    const { kind, name, described } = part;
    const others = alike.get(ending(part)) ?? [];
    const ports = others.flatMap((it) => it.described.port ?? []);
    const fits = (service: ObjectName) =>
      isForNodePort(name) || isNegName(name, ingressUid, service, ports);
    if (described.service) {
      const evidence =
        "Its name and description are those that this cluster's controller gives it for";
      if (fits(described.service)) origins.set(part, forService(described.service, evidence));
    } else if (kind !== 'BackendService') {
      const service =
        others.flatMap((it) => it.described.service ?? []).find((it) => fits(it)) ??
        spelledIn(name, ingressUid);
      const evidence = "Its name is the one that this cluster's controller gives it for";
      const proof = "Its name holds this cluster's id, and its backend service is gone.";
      const shared = others.some((it) => isShared(it, ids));
      if (service) origins.set(part, { ...forService(service, evidence), shared });
      else if (kind === 'HealthCheck') origins.set(part, { owners: [], proof });
    }
  }
  return origins;
}

/** The Service that a name spells out in full, as its hash confirms. */
function spelledIn(name: string, ingressUid: string): ObjectName | undefined {
  const words = name.split('-');
  const port = words.at(-2) ?? '';
  return [words.slice(2, -2), words.slice(3, -2)]
    .flatMap((readable) => readingsOf(readable.join('-')))
    .find((service) => negNames(ingressUid, service, port).includes(name));
}
