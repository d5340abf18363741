// No imports, so that the CLI's quick commands can name things without loading any schema.

export interface Named {
  kind: string;
  name: string;
  namespace?: string;
}

/** `Ingress pr-1/web`, `Namespace pr-1`. */
export function describe({ kind, namespace, name }: Named): string {
  return `${kind} ${namespace ? `${namespace}/` : ''}${name}`;
}

/** `Helm release pr-1/shop (shop-1.2.0, revision 3, deployed)`. */
export function describeRelease(release: {
  namespace: string;
  name: string;
  chart?: string;
  revision?: number;
  status?: string;
}): string {
  const { namespace, name, chart, revision, status } = release;
  const facts = [chart, revision === undefined ? 'no record' : `revision ${revision}`, status];
  return `Helm release ${namespace}/${name} (${facts.filter(Boolean).join(', ')})`;
}

/** `drained: failed, 3 attempts`. */
export function describeHookResult(result: {
  when: string;
  state: string;
  attempts: number;
}): string {
  const { when, state, attempts } = result;
  return `${when}: ${state.replace('-', ' ')}${attempts > 1 ? `, ${attempts} attempts` : ''}`;
}
