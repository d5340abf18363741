// Reads kubeconfig files as kubectl does. The client library drops several of their fields, and
// rejects a whole file for a fault in an entry that is not used.
import { dirname, resolve, sep } from 'node:path';
import { z } from 'zod';
import { BadInput } from '../../model/errors.ts';
import { parseKubeconfigYaml } from '../../model/input/kubeconfig-yaml.ts';
import { listOf } from '../../model/text.ts';

export interface KubeconfigFile {
  path: string;
  text: string;
}

/** kubectl writes null or an empty string for much that is not set. */
const optional = <T extends z.ZodType>(schema: T) =>
  z.preprocess((value) => (value === null || value === '' ? undefined : value), schema.optional());
const Scalar = z.union([z.string(), z.number(), z.boolean()]).transform(String);
const Text = optional(Scalar);
/** kubectl reads YAML 1.1, in which `yes` and `on` are true. */
const Flag = optional(z.union([z.boolean(), z.stringbool()]));
const entries = <Key extends string>(key: Key) =>
  optional(
    z.array(
      z.looseObject({ name: Text }).transform((it) => ({ name: it.name, body: it[key] ?? {} })),
    ),
  );

const File = z.object({
  clusters: entries('cluster'),
  contexts: entries('context'),
  users: entries('user'),
});

const Context = z.object({ cluster: Text, user: Text });

const Cluster = z.object({
  server: Scalar.pipe(z.string().min(1)),
  'certificate-authority': Text,
  'certificate-authority-data': Text,
  'insecure-skip-tls-verify': Flag,
  'tls-server-name': Text,
  'proxy-url': Text,
  extensions: entries('extension'),
});
export type Cluster = z.infer<typeof Cluster>;

const Exec = z.object({
  command: z.string().min(1),
  apiVersion: Text,
  args: optional(z.array(Scalar)),
  env: optional(z.array(z.object({ name: z.string(), value: Text }))),
  installHint: Text,
  provideClusterInfo: Flag,
  interactiveMode: optional(z.enum(['Never', 'IfAvailable', 'Always'])),
});
export type Exec = z.infer<typeof Exec>;

const User = z.object({
  'client-certificate': Text,
  'client-certificate-data': Text,
  'client-key': Text,
  'client-key-data': Text,
  token: Text,
  tokenFile: Text,
  /** The client library's spelling, which kubectl ignores. */
  'token-file': Text,
  username: Text,
  password: Text,
  as: Text,
  'as-uid': Text,
  'as-groups': optional(z.array(Scalar)),
  'as-user-extra': optional(z.record(z.string(), z.array(Scalar))),
  'auth-provider': z.unknown().optional(),
  exec: optional(Exec),
});
export type User = z.infer<typeof User>;

/** One context's cluster and user. Every path is absolute, and the server has a scheme. */
export interface ResolvedContext {
  cluster: Cluster;
  user: User;
}

/** The first entry of a name wins. Without `name`, it takes the first context. */
export function resolveContext(files: KubeconfigFile[], name?: string): ResolvedContext {
  const parsed = files.map((file) => ({ path: file.path, ...parseFile(file) }));
  const all = (list: keyof z.infer<typeof File>) =>
    parsed.flatMap(({ path, [list]: found = [] }) => found.map((entry) => ({ ...entry, path })));
  function find<T>(list: keyof z.infer<typeof File>, wanted: string | undefined, as: z.ZodType<T>) {
    const entry = all(list).find((it) => it.name === wanted);
    if (!entry) return undefined;
    const value = check(as, entry.body, `${entry.path}: ${wanted} in ${list} cannot be used`);
    return { value, absolute: (file?: string) => file && resolve(dirname(entry.path), file) };
  }

  const names = all('contexts').map((it) => it.name ?? '');
  const context = find('contexts', name ?? names[0], Context)?.value;
  const cluster = context && find('clusters', context.cluster, Cluster);
  if (!cluster) {
    throw new BadInput(
      `context: the kubeconfig has no usable context named ${name} (it has ${listOf(names, 10) || 'none'})`,
    );
  }
  const found = find('users', context.user, User);
  const user = found ? withAbsolutePaths(found.value, found.absolute) : {};
  const authority = cluster.absolute(cluster.value['certificate-authority']);
  const server = cluster.value.server.replace(/^(?!.*:\/\/)/, 'http://');
  return { cluster: { ...cluster.value, server, 'certificate-authority': authority }, user };
}

function parseFile({ path, text }: KubeconfigFile) {
  const problem = `${path} is not a kubeconfig`;
  let tree;
  try {
    tree = parseKubeconfigYaml(text, 'core');
  } catch (error) {
    throw error instanceof BadInput
      ? new BadInput(`kubeconfig: ${problem}: ${error.message}`)
      : error;
  }
  return check(File, tree, problem);
}

function check<T>(schema: z.ZodType<T>, value: unknown, problem: string): T {
  const result = schema.safeParse(value);
  if (result.success) return result.data;
  const field = result.error.issues[0]?.path.join('.');
  throw new BadInput(
    `kubeconfig: ${problem}: ${field ? `${field} is missing or invalid` : 'it is not a mapping'}`,
  );
}

function withAbsolutePaths(user: User, absolute: (file?: string) => string | undefined): User {
  const { exec } = user;
  return {
    ...user,
    'client-certificate': absolute(user['client-certificate']),
    'client-key': absolute(user['client-key']),
    tokenFile: absolute(user.tokenFile ?? (user.token ? undefined : user['token-file'])),
    // A bare name is looked up on PATH.
    exec: exec?.command.includes(sep) ? { ...exec, command: absolute(exec.command) ?? '' } : exec,
  };
}
