import { readFile } from 'node:fs/promises';
import type { Agent } from 'node:http';
import type { RequestOptions } from 'node:https';
import { delimiter, dirname } from 'node:path';
import type { KubeConfig } from '@kubernetes/client-node';
import type { ClusterSettings } from '../../model/config/clusters.ts';
import { BadInput, messageOf } from '../../model/errors.ts';
import { decodeText } from '../../model/input/decode.ts';
import { listOf } from '../../model/text.ts';
import type { ManagedCluster } from '../providers/provider.ts';
import { KubeApi, type Credentials } from './api.ts';

/** Shorter than any provider's token, and than the rotation of a client certificate. */
const CONNECTION_MS = 5 * 60_000;
const HEADERS_MS = 10_000;

interface Source {
  path: string;
  text: string;
}

/** Connections to clusters. No setting ever falls back to the ambient kubeconfig or context. */
export class Clusters {
  readonly #open = new Map<string, { key: string; until: number; api: Promise<KubeApi> }>();

  /** `managed.identity` keeps a connection from outliving the cluster that it was made for. */
  async connect(
    settings: ClusterSettings,
    signal: AbortSignal,
    managed?: { cluster: ManagedCluster; identity: string },
  ): Promise<KubeApi> {
    const sources = await readSources(settings.kubeconfig);
    const name = JSON.stringify([
      settings.kubeconfig,
      settings.context,
      settings.inCluster,
      settings.cloud,
    ]);
    const key = JSON.stringify([sources, managed?.identity]);
    const known = this.#open.get(name);
    if (known?.key === key && known.until > Date.now()) return known.api;

    for (const [other, { until }] of this.#open) if (until < Date.now()) this.#open.delete(other);
    const api = load(settings, sources, signal, managed?.cluster).then(
      (config) => new KubeApi(credentialsOf(config)),
    );
    this.#open.set(name, { key, until: Date.now() + CONNECTION_MS, api });
    api.catch(() => this.#open.delete(name));
    return api;
  }
}

/** As with KUBECONFIG, a list may name files that do not exist. */
async function readSources(kubeconfig: string | undefined): Promise<Source[]> {
  const paths = kubeconfig?.split(delimiter).filter(Boolean) ?? [];
  const sources = await Promise.all(
    paths.map(async (path) => {
      try {
        return [{ path, text: decodeText(await readFile(path)) }];
      } catch (error) {
        if (paths.length > 1 && (error as NodeJS.ErrnoException).code === 'ENOENT') return [];
        throw new BadInput(`kubeconfig: ${path} cannot be read: ${messageOf(error)}`);
      }
    }),
  );
  return sources.flat();
}

async function load(
  settings: ClusterSettings,
  sources: Source[],
  signal: AbortSignal,
  managed?: ManagedCluster,
): Promise<KubeConfig> {
  const { KubeConfig } = await import('@kubernetes/client-node');
  const config = new KubeConfig();
  if (settings.inCluster) {
    if (!process.env.KUBERNETES_SERVICE_HOST)
      throw new BadInput('inCluster: is set, but Unwind is not running in a pod');
    config.loadFromCluster();
  } else if (!settings.kubeconfig) {
    if (!managed) throw new Error('The provider has given no credentials for the cluster');
    config.loadFromString(await managed.kubeconfig(signal));
    config.setCurrentContext(config.contexts[0]?.name ?? '');
  } else {
    for (const { path, text } of sources) {
      const part = new KubeConfig();
      try {
        part.loadFromString(text);
      } catch (error) {
        // The first line names the fault; the rest quotes the file, tokens and all.
        throw new BadInput(
          `kubeconfig: ${path} is not a kubeconfig: ${messageOf(error).split('\n')[0]}`,
        );
      }
      part.makePathsAbsolute(dirname(path));
      // Look-ups take the first of a name, as kubectl does.
      config.clusters.push(...part.clusters);
      config.users.push(...part.users);
      config.contexts.push(...part.contexts);
    }
    config.setCurrentContext(settings.context ?? '');
  }
  if (!config.getCurrentCluster()) {
    const known =
      listOf(
        config.contexts.map(({ name }) => name),
        10,
      ) || 'none';
    throw new BadInput(
      `context: the kubeconfig has no usable context named ${config.currentContext} (it has ${known})`,
    );
  }
  return config;
}

function credentialsOf(config: KubeConfig): Credentials {
  let cached: { until: number; options: Promise<RequestOptions> } | undefined;
  const make = async () => {
    const options: RequestOptions = { headers: {} };
    await config.applyToHTTPSOptions(options);
    // The library's agent would shake hands for each of a listing's many requests.
    Object.assign(options.agent as Agent, { keepAlive: true });
    return options;
  };
  return {
    server: config.getCurrentCluster()?.server ?? '',
    options() {
      if (!cached || cached.until < Date.now())
        cached = { until: Date.now() + HEADERS_MS, options: make() };
      return cached.options;
    },
  };
}
