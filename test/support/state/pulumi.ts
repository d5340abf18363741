import { hash } from 'node:crypto';

export interface PulumiResource {
  urn: string;
  type: string;
  id?: string;
  parent?: string;
  provider?: string;
  dependencies?: string[];
  propertyDependencies?: Record<string, string[] | null>;
  deletedWith?: string;
  replaceWith?: string[];
  viewOf?: string;
  [field: string]: unknown;
}

export const sha256 = (text: string) => hash('sha256', text);

export function component(type: string, name: string, more = {}): PulumiResource {
  return { urn: `urn:pulumi:dev::shop::${type}::${name}`, custom: false, type, ...more };
}

export function resource(type: string, name: string, more = {}): PulumiResource {
  return component(type, name, { custom: true, id: `${name}-id`, ...more });
}

export const STACK = component('pulumi:pulumi:Stack', 'shop-dev');
export const via = ({ urn, id }: PulumiResource) => ({ provider: `${urn}::${id}` });
export const on = (...all: PulumiResource[]) => ({ dependencies: all.map(({ urn }) => urn) });

export const ENCRYPTED = {
  '4dabf18193072939515e22adb298388d': '1b47061264138c4ac30d75fd1eb44270',
  ciphertext: 'v1:c2VjcmV0',
};

export const endpointOf = (name: string) => `https://${name.toUpperCase()}.eks.example.com`;
export const clusterArn = (name: string) => `arn:aws:eks:us-east-1:123456789012:cluster/${name}`;

export function eksCluster(name: string, more = {}): PulumiResource {
  const outputs = { name, arn: clusterArn(name), endpoint: endpointOf(name) };
  return resource('aws:eks/cluster:Cluster', name, { id: name, outputs, ...more });
}

/** Has a context for each cluster. The first is current. */
export function kubeconfig(...names: string[]): string {
  return JSON.stringify({
    'current-context': names[0],
    contexts: names.map((name) => ({ name, context: { cluster: name } })),
    clusters: names.map((name) => ({ name, cluster: { server: endpointOf(name) } })),
  });
}

export function kubeProvider(name: string, config: unknown, more = {}): PulumiResource {
  return resource('pulumi:providers:kubernetes', name, { inputs: { kubeconfig: config }, ...more });
}

export function deploymentOf(resources: PulumiResource[], more = {}) {
  const manifest = { time: '2026-01-01T00:00:00Z', magic: sha256('v3.200.0'), version: 'v3.200.0' };
  return { manifest, resources: [STACK, ...resources], ...more };
}

export function exportOf(resources: PulumiResource[], more = {}): string {
  return JSON.stringify({ version: 3, deployment: deploymentOf(resources, more) }, null, 4);
}

export function resourcesIn(text: string): PulumiResource[] {
  return (JSON.parse(text) as { deployment: { resources: PulumiResource[] } }).deployment.resources;
}

export function linkedUrns(one: PulumiResource): string[] {
  const { parent, deletedWith, viewOf, dependencies, replaceWith, propertyDependencies } = one;
  const byProperty = Object.values(propertyDependencies ?? {});
  return [parent, deletedWith, viewOf, dependencies, replaceWith, ...byProperty]
    .flat()
    .filter((urn) => typeof urn === 'string');
}

/** Pulumi's rules on links and duplicates, written apart from the product's code. */
export function integrityFaults(text: string): string[] {
  const faults: string[] = [];
  const [earlier, live] = [new Set<string>(), new Set<string>()];
  for (const one of resourcesIn(text)) {
    for (const target of [...linkedUrns(one), ...(one.provider ? [one.provider] : [])]) {
      if (!earlier.has(target)) faults.push(`${one.urn} -> ${target}`);
    }
    if (!one.delete && live.has(one.urn)) faults.push(`${one.urn} twice`);
    if (!one.delete) live.add(one.urn);
    earlier.add(one.urn).add(via(one).provider);
  }
  return faults;
}
