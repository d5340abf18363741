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
