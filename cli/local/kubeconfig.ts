import { existsSync } from 'node:fs';
import { delimiter } from 'node:path';
import { z } from 'zod';
import { BadInput } from '../../model/errors.ts';
import { decodeText } from '../../model/input/decode.ts';
import { parseKubeconfigYaml } from '../../model/input/kubeconfig-yaml.ts';
import { listOf } from '../../model/text.ts';
import { absolutePaths, readUserFile } from '../../worker/files.ts';
import { shellWord } from '../draw/parts.ts';

const entries = <T extends z.ZodRawShape>(shape: T) =>
  z.array(z.object({ name: z.string(), ...shape })).catch([]);

const Kubeconfig = z.object({
  'current-context': z.string().catch(''),
  contexts: entries({ context: z.object({ cluster: z.string() }).partial().catch({}) }),
  clusters: entries({ cluster: z.object({ server: z.string() }).partial().catch({}) }),
});

export interface KubeTarget {
  context: string;
  /** One absolute path, or several as in KUBECONFIG. */
  kubeconfig: string;
  server: string;
}

/**
 * Finds a context as kubectl does: of several files, the first to define a name wins. Only a
 * command that changes nothing may leave it unnamed, and so take the current one.
 */
export function findContext(wanted: string | undefined, given?: string): KubeTarget {
  const list = absolutePaths(given ?? (process.env.KUBECONFIG || '~/.kube/config'), process.cwd());
  const named = list.split(delimiter);
  const paths = named.length > 1 ? named.filter((path) => existsSync(path)) : named;
  const files = paths.map(read);

  const context = wanted ?? files.map((file) => file['current-context']).find(Boolean);
  if (context === undefined)
    throw new BadInput(`--context: is required, as ${list} has no current one`);

  const contexts = files.flatMap((file) => file.contexts);
  const found = contexts.find(({ name }) => name === context);
  if (!found) {
    const known = listOf([...new Set(contexts.map(({ name }) => name))], 10) || 'none';
    throw new BadInput(`--context: ${list} has no context "${context}" (it has ${known})`);
  }
  const clusters = files.flatMap((file) => file.clusters);
  const server = clusters.find(({ name }) => name === found.context.cluster)?.cluster.server;
  if (!server) throw new BadInput(`--context: ${list} gives no server for "${context}"`);
  return { context, kubeconfig: paths.join(delimiter), server };
}

/** The flags by which a suggested command reaches the same cluster, from any folder. */
export function contextFlags(context: string, kubeconfig?: string): string {
  const file = kubeconfig && ` --kubeconfig ${shellWord(absolutePaths(kubeconfig, process.cwd()))}`;
  return ` --context ${shellWord(context)}${file ?? ''}`;
}

function read(path: string): z.infer<typeof Kubeconfig> {
  const bytes = readUserFile(path);
  try {
    return Kubeconfig.parse(parseKubeconfigYaml(decodeText(bytes), 'failsafe'));
  } catch (error) {
    const why = error instanceof BadInput ? `: ${error.message}` : '';
    throw new BadInput(`${path}: is not a kubeconfig file${why}`);
  }
}
