// Finds which objects an object uses, from its spec alone, so that it works for any operator.
import { MOST_DEPTH, type KubeObject } from './object.ts';

interface SpecText {
  name: string;
  /** Where it stands, such as `spec.instanceRef.name`. */
  path: string;
  kind?: string;
  namespace?: string;
}

export interface Reference {
  target: KubeObject;
  path: string;
  /** The field names the target's kind. Otherwise only the name matches, which may be chance. */
  certain: boolean;
}

const NAMING_FIELD = /(name|ref|refs|secret|class)$/i;

/** Returns a function that lists an object's references to any of the candidates. */
export function referencesAmong(candidates: KubeObject[]): (user: KubeObject) => Reference[] {
  const byName = Map.groupBy(candidates, ({ name }) => name);
  return (user) =>
    textsIn(user.body?.spec, 'spec', {}).flatMap((mention) => {
      const named = (byName.get(mention.name) ?? []).filter(
        (target) =>
          target !== user &&
          (!target.namespace || target.namespace === (mention.namespace ?? user.namespace)) &&
          (!mention.kind || mention.kind === target.kind),
      );
      const { path } = mention;
      const fits = named.map((target) => (mention.kind ? 1 : kindFit(path, target.kind)));
      const best = Math.max(0, ...fits);
      if (best === 0 && !NAMING_FIELD.test(path)) return [];
      return named
        .filter((_, index) => fits[index] === best)
        .map((target) => ({ target, path, certain: best > 0 }));
    });
}

function textsIn(
  value: unknown,
  path: string,
  beside: Record<string, unknown>,
  depth = 0,
): SpecText[] {
  if (depth > MOST_DEPTH) return [];
  if (typeof value === 'string') {
    const sibling = (key: string) =>
      path.endsWith('.name') && typeof beside[key] === 'string' ? beside[key] : undefined;
    return [{ name: value, path, kind: sibling('kind'), namespace: sibling('namespace') }];
  }
  if (Array.isArray(value)) return value.flatMap((item) => textsIn(item, path, {}, depth + 1));
  if (typeof value !== 'object' || value === null) return [];
  const fields = value as Record<string, unknown>;
  return Object.entries(fields)
    .filter(([key]) => !/^(labels|matchLabels|annotations|selector|metadata)$/.test(key))
    .flatMap(([key, inner]) => {
      // Crossplane's Usage has the kind beside `resourceRef`, and not in it.
      const withKind =
        key === 'resourceRef' && typeof inner === 'object'
          ? { kind: fields.kind, ...inner }
          : inner;
      return textsIn(withKind, `${path}.${key}`, fields, depth + 1);
    });
}

/**
 * How well a field's path names a kind: `serviceInstanceName` fits ServiceInstance better than
 * `instanceRef` does, and both fit it better than they fit Service.
 */
export function kindFit(path: string, kind: string): number {
  const said = words(
    path
      .replace(/\.name$/, '')
      .split('.')
      .at(-1) ?? '',
  ).filter((word) => !['name', 'ref', 'key'].includes(word));
  const wanted = words(kind);
  let shared = 0;
  while (shared < wanted.length && said.at(-1 - shared) === wanted.at(-1 - shared)) shared++;
  return shared === 0 ? 0 : shared + (shared === wanted.length ? 0.5 : 0);
}

function words(camelCase: string): string[] {
  return (camelCase.match(/[A-Z]+(?![a-z])|[A-Z]?[a-z0-9]+/g) ?? []).map((word) =>
    word.toLowerCase().replace(/(?<!s)s$/, ''),
  );
}
