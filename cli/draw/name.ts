import type { Named } from '../../model/resource.ts';

/** As the model's `describe`, whose file loads Zod: a quarter of the time that `status` takes. */
export function describe({ kind, namespace, name }: Named): string {
  return `${kind} ${[namespace, name].filter(Boolean).join('/')}`;
}
