// The parts of load balancers, reduced to what the ownership rules read.
import { z } from 'zod';
import { pathOf, type ComputeResource } from './compute.ts';
import type { ObjectName } from './names.ts';

/** What GKE's controllers make, by kind and collection. Each kind can use only those below it. */
export const PART_COLLECTIONS = {
  ForwardingRule: 'forwardingRules',
  TargetHttpProxy: 'targetHttpProxies',
  TargetHttpsProxy: 'targetHttpsProxies',
  Address: 'addresses',
  SslCertificate: 'sslCertificates',
  UrlMap: 'urlMaps',
  BackendService: 'backendServices',
  TargetPool: 'targetPools',
  HealthCheck: 'healthChecks',
  HttpHealthCheck: 'httpHealthChecks',
  NetworkEndpointGroup: 'networkEndpointGroups',
  InstanceGroup: 'instanceGroups',
  Firewall: 'firewalls',
};

/** These are never deleted. They are listed because they can use the parts above. */
export const USER_COLLECTIONS = {
  ServiceAttachment: 'serviceAttachments',
  TargetTcpProxy: 'targetTcpProxies',
  TargetSslProxy: 'targetSslProxies',
  InstanceGroupManager: 'instanceGroupManagers',
};

export interface ListedPart extends ComputeResource {
  IPAddress?: string;
  address?: string;
  subnetwork?: string;
  targetTags?: string[];
  users?: string[];
  usedBy?: { reference?: string }[];
}

export interface Part extends ComputeResource {
  kind: string;
  path: string;
  /** The paths of the parts that it refers to. */
  uses: string[];
  /** The paths of what Compute says is using it. */
  users: string[];
  ip?: string;
  subnetwork?: string;
  targetTags: string[];
  described: Described;
}

/** What a controller wrote in the description. */
export interface Described {
  ingress?: ObjectName;
  service?: ObjectName;
  port?: string;
  /** A NEG's, which is the UID of kube-system. */
  clusterUid?: string;
}

export function toPart(kind: string, listed: ListedPart): Part {
  const { id, name, selfLink, creationTimestamp, description, labels, ...rest } = listed;
  const { users = [], usedBy = [], subnetwork, targetTags = [], ...settings } = rest;
  return {
    id,
    name,
    selfLink,
    creationTimestamp,
    description,
    labels,
    kind,
    path: pathOf(selfLink),
    uses: linksIn(settings),
    users: [...users, ...usedBy.flatMap(({ reference }) => reference ?? [])].map(pathOf),
    // An IPv6 forwarding rule has a range.
    ip: (listed.IPAddress ?? listed.address)?.replace(/\/\d+$/, ''),
    subnetwork: subnetwork && pathOf(subnetwork),
    targetTags,
    described: describedIn(description),
  };
}

const LINK = new RegExp(
  `"https://[^"]*?/(projects/[^"]+/(?:${Object.values(PART_COLLECTIONS).join('|')})/[^"/]+)"`,
  'g',
);

/** A URL map alone has a dozen fields that can name a backend service, so all fields are searched. */
function linksIn(fields: object): string[] {
  return [...new Set([...JSON.stringify(fields).matchAll(LINK)].map(([, path = '']) => path))];
}

const Fields = z.record(z.string(), z.unknown());

/** The text fields of a description in JSON. Anyone's prose gives none. */
export function fieldsIn(description = ''): Record<string, string | undefined> {
  if (!description.startsWith('{')) return {};
  try {
    const entries = Object.entries(Fields.parse(JSON.parse(description)));
    return Object.fromEntries(
      entries.filter((it): it is [string, string] => typeof it[1] === 'string'),
    );
  } catch {
    return {};
  }
}

function describedIn(description?: string): Described {
  const fields = fieldsIn(description);
  const { namespace, k8sResource = '', port, 'cluster-uid': clusterUid } = fields;
  const service = [
    fields['kubernetes.io/service-name'],
    fields['networking.gke.io/service-name'],
    namespace && `${namespace}/${fields['service-name'] ?? ''}`,
    k8sResource.replace(/^\/namespaces\/([^/]+)\/services\//, '$1/'),
  ];
  return {
    ingress: objectNameIn(fields['kubernetes.io/ingress-name']),
    service: service.map(objectNameIn).find(Boolean),
    port: port ?? fields['kubernetes.io/service-port']?.match(/\d+/g)?.at(-1),
    clusterUid,
  };
}

function objectNameIn(text = ''): ObjectName | undefined {
  const [, namespace, name] = /^([a-z0-9-]+)\/([a-z0-9.-]+)$/.exec(text) ?? [];
  return namespace && name ? { namespace, name } : undefined;
}

export const keyOf = ({ namespace, name }: Partial<ObjectName>) => `${namespace}/${name}`;

/** A project's parts, and which refers to which. */
export class PartGraph {
  readonly parts: Part[];
  readonly #byPath: Map<string, Part>;
  readonly #uses = new Map<string, string[]>();
  readonly #users = new Map<string, string[]>();

  constructor(parts: Part[]) {
    this.parts = parts;
    this.#byPath = new Map(parts.map((part) => [part.path, part]));
    const addresses = Map.groupBy(this.ofKind('Address'), ({ ip }) => ip);
    for (const part of parts) {
      for (const used of part.uses) this.link(part.path, used);
      for (const user of part.users) this.link(user, part.path);
    }
    // A forwarding rule gives its address by value. Private ones repeat from network to network.
    for (const rule of this.ofKind('ForwardingRule')) {
      for (const { path, subnetwork = rule.subnetwork } of addresses.get(rule.ip) ?? []) {
        if (rule.ip && subnetwork === rule.subnetwork) this.link(rule.path, path);
      }
    }
  }

  link(user: string, used: string): void {
    if (this.#uses.get(user)?.includes(used)) return;
    this.#uses.set(user, [...(this.#uses.get(user) ?? []), used]);
    this.#users.set(used, [...(this.#users.get(used) ?? []), user]);
  }

  at(path: string): Part | undefined {
    return this.#byPath.get(path);
  }

  ofKind(...kinds: string[]): Part[] {
    return this.parts.filter(({ kind }) => kinds.includes(kind));
  }

  /** Paths, since a user may be of a kind that is not listed, such as a machine. */
  usersOf({ path }: Part): string[] {
    return this.#users.get(path) ?? [];
  }

  usedBy({ path }: Part): Part[] {
    return (this.#uses.get(path) ?? []).flatMap((used) => this.at(used) ?? []);
  }

  /** These parts, and all that they use, however indirectly. */
  reachedFrom(start: Part[]): Part[] {
    const reached = new Set(start);
    for (const part of reached) for (const used of this.usedBy(part)) reached.add(used);
    return [...reached];
  }
}
