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

/** `ana denied this on 2026-01-31 at 10:02 UTC, in td-…: The controller is being repaired`. */
export function describeDenial(denial: {
  runId: string;
  by: string;
  at: string;
  reason: string;
}): string {
  const { runId, by, at, reason } = denial;
  return `${by} denied this on ${at.slice(0, 10)} at ${at.slice(11, 16)} UTC, in ${runId}: ${reason}`;
}
