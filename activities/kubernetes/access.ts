import { readFile } from 'node:fs/promises';
import { delimiter } from 'node:path';
import type { ClusterSettings } from '../../model/config/clusters.ts';
import { BadInput, messageOf } from '../../model/errors.ts';
import { decodeText } from '../../model/input/decode.ts';
import type { ManagedCluster } from '../providers/provider.ts';
import { KubeApi, type Credentials } from './api.ts';
import { contextCredentials, podCredentials } from './credentials.ts';
import type { PluginOptions } from './exec-plugin.ts';
import { resolveContext, type KubeconfigFile } from './kubeconfig.ts';

/** Shorter than any provider's token, and than the rotation of a client certificate. */
const CONNECTION_MS = 5 * 60_000;

/** Connections to clusters. No setting ever falls back to the ambient kubeconfig or context. */
export class Clusters {
  readonly #open = new Map<string, { key: string; until: number; api: Promise<KubeApi> }>();
  readonly #plugin: PluginOptions;

  constructor(plugin: PluginOptions = {}) {
    this.#plugin = plugin;
  }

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
    const provided = managed && (() => managed.cluster.kubeconfig(signal));
    const api = load(settings, sources, this.#plugin, provided).then(
      (credentials) => new KubeApi(credentials),
    );
    this.#open.set(name, { key, until: Date.now() + CONNECTION_MS, api });
    api.catch(() => this.#open.delete(name));
    return api;
  }
}

/** As with KUBECONFIG, a list may name files that do not exist. */
async function readSources(kubeconfig: string | undefined): Promise<KubeconfigFile[]> {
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
  files: KubeconfigFile[],
  plugin: PluginOptions,
  provided?: () => Promise<string>,
): Promise<Credentials> {
  if (settings.inCluster) return podCredentials();
  if (settings.kubeconfig)
    return contextCredentials(resolveContext(files, settings.context ?? ''), plugin);
  if (!provided) throw new Error('The provider has given no credentials for the cluster');
  const file = { path: "the provider's", text: await provided() };
  return contextCredentials(resolveContext([file]), plugin);
}
