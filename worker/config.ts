import { existsSync, readFileSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import type { z } from 'zod';
import { schemeOf } from '../activities/archive/open.ts';
import { PROVIDERS } from '../activities/providers/index.ts';
import { configSchema, type ConfigSource } from '../model/config/config.ts';
import type { Variables } from '../model/input/variables.ts';
import { readYaml } from '../model/input/yaml.ts';
import { absolutePath, absolutePaths, readUserFile } from './files.ts';

const POD_NAMESPACE_FILE = '/var/run/secrets/kubernetes.io/serviceaccount/namespace';

/** `unwind.yaml`. */
export const Config = configSchema(PROVIDERS);
export type Config = z.infer<typeof Config> & { source?: ConfigSource };

/** Reads a config file. Every path in the result is absolute. */
export function loadConfig(
  file: string,
  variables: Variables = process.env,
  podNamespaceFile = POD_NAMESPACE_FILE,
): Config {
  const source: ConfigSource = { folder: dirname(resolve(file)), variables: [] };
  const config: Config = readYaml(Config, {
    name: file,
    bytes: readUserFile(file),
    variables,
    onVariable: (path, value) => source.variables.push({ path, value }),
    isManifest: ([section, , field]) => section === 'hooks' && field === 'job',
  });
  resolvePaths(config, source.folder);
  if (config.hooks.length > 0) config.source = source;
  config.ownNamespace ??= podNamespace(variables, podNamespaceFile);
  return config;
}

export function podNamespace(
  variables: Variables = process.env,
  file = POD_NAMESPACE_FILE,
): string | undefined {
  const mounted = existsSync(file) ? readFileSync(file, 'utf8').trim() : '';
  return mounted || variables.POD_NAMESPACE || undefined;
}

function resolvePaths(config: Config, base: string): void {
  const { accounts, archive, clusters, temporal, embeddedTemporal } = config;
  config.dataDir = absolutePath(config.dataDir, base);
  if (archive && !schemeOf(archive)) config.archive = absolutePath(archive, base);
  for (const cluster of Object.values(clusters)) {
    cluster.kubeconfig &&= absolutePaths(cluster.kubeconfig, base);
  }
  for (const account of Object.values(accounts)) {
    for (const [key, path] of Object.entries(account)) {
      if (key.endsWith('File') && typeof path === 'string')
        Object.assign(account, { [key]: absolutePath(path, base) });
    }
  }
  if (config.guard) {
    config.guard.certFile = absolutePath(config.guard.certFile, base);
    config.guard.keyFile = absolutePath(config.guard.keyFile, base);
  }
  if (embeddedTemporal?.program) {
    embeddedTemporal.program = absolutePath(embeddedTemporal.program, base);
  }
  if (typeof temporal?.tls === 'object') {
    for (const field of ['caFile', 'certFile', 'keyFile'] as const) {
      temporal.tls[field] &&= absolutePath(temporal.tls[field], base);
    }
  }
}
