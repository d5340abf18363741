// What identifies a cluster or an object in it. These values are compared, and never shown.
import { parse } from 'yaml';
import { attribute } from '../attributes.ts';
import { isObject } from '../json.ts';
import type { Entry } from '../state.ts';

const ENDPOINTS = [
  'endpoint',
  'fqdn',
  'privateFqdn',
  'privateFQDN',
  'kubeConfig.host',
  'controlPlaneEndpointsConfig.dnsEndpointConfig.endpoint',
];

/** An API server's address, however it was spelled. */
export function hostOf(server: string): string {
  return server.toLowerCase().replace(/^https?:\/\/|(:443)?\/?$/g, '');
}

export function hostsOf(cluster: Entry): string[] {
  return [...new Set(ENDPOINTS.flatMap((path) => attribute(cluster, path) ?? []).map(hostOf))];
}

/** The host in a Pulumi provider's kubeconfig, unless that is encrypted, a path or absent. */
export function configuredHost(connection: Entry): string | undefined {
  const config = parseKubeconfig(attribute(connection, 'kubeconfig') ?? '');
  if (!isObject(config)) return undefined;
  const contextName = attribute(connection, 'context') ?? config['current-context'];
  const context = named(config.contexts, contextName, 'context');
  const clusterName = attribute(connection, 'cluster') ?? context?.cluster;
  const server = named(config.clusters, clusterName, 'cluster')?.server;
  return typeof server === 'string' ? hostOf(server) : undefined;
}

function parseKubeconfig(text: string): unknown {
  try {
    // The parser's warnings would quote the kubeconfig.
    return text.startsWith('{"') ? JSON.parse(text) : parse(text, { logLevel: 'error' });
  } catch {
    return undefined;
  }
}

/** The item of that name; or, when nothing names one, the only item. */
function named(list: unknown, name: unknown, field: string) {
  const items = Array.isArray(list) ? list.filter(isObject) : [];
  const found = name ? items.filter((item) => item.name === name) : items;
  const content = found.length === 1 ? found[0]?.[field] : undefined;
  return isObject(content) ? content : undefined;
}

/** Terraform's `kubernetes_manifest` keeps its object under `object.value`. */
const inMetadata = (field: string) => [`metadata.${field}`, `object.value.metadata.${field}`];
const [UID, NAMESPACE, NAME] = [
  [...inMetadata('uid'), 'liveUid', 'uid'],
  [...inMetadata('namespace'), 'namespace'],
  [...inMetadata('name'), 'name'],
];

export const uidOf = (object: Entry) => attribute(object, ...UID);
export const nameOf = (object: Entry) => attribute(object, ...NAME);

/** What the server answered counts, since it ignores a namespace on a cluster-scoped object. */
export function namespaceOf(object: Entry): string | undefined {
  if (object.type === 'kubectl_manifest') {
    const path = attribute(object, 'id');
    if (path?.startsWith('/api')) return /\/namespaces\/([^/]+)\/./.exec(path)?.[1];
  }
  const answer = object.values.find(({ metadata }) => metadata);
  return attribute(answer ? { ...object, values: [answer] } : object, ...NAMESPACE);
}
