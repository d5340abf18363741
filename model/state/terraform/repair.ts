import { inheritance } from '../inherit.ts';
import type { JsonObject } from '../json.ts';
import type { Entry } from '../state.ts';
import { withoutKeys, type TerraformResource } from './resource.ts';

export function repairLinks(
  resources: TerraformResource[],
  ordered: Entry[],
  removed: ReadonlySet<Entry>,
): { rewritten: JsonObject[]; repaired: Entry[] } {
  // A dependency names a whole resource, so it holds for as long as one instance is left.
  const emptied = ordered.filter(
    ({ role, links }) => role === 'group' && links.every(({ to }) => removed.has(to)),
  );
  const goneAddresses = new Set(emptied.map(({ address }) => address));
  const inherited = inheritance(ordered, new Set([...removed, ...emptied]));
  const staying = (addresses: unknown, scope = '') =>
    Array.isArray(addresses)
      ? (addresses as string[]).filter((one) => !goneAddresses.has(withoutKeys(scope + one)))
      : undefined;

  const repaired: Entry[] = [];
  const rewritten = resources.flatMap(({ raw: resource, scope, group, instances: all }) => {
    const kept = all.filter(({ entry }) => !removed.has(entry));
    if (kept.length === 0) return all.length === 0 ? [resource] : [];
    const instances = kept.map(({ entry, raw, dependencies }) => {
      if (!dependencies.some((address) => goneAddresses.has(address))) return raw;
      repaired.push(entry);
      const more = inherited(entry)
        .map(({ address }) => address)
        .filter((address) => address !== group);
      return {
        ...raw,
        dependencies: [...new Set([...(staying(raw.dependencies) ?? []), ...more])],
        depends_on: staying(raw.depends_on, scope),
      };
    });
    return [{ ...resource, instances }];
  });
  return { rewritten, repaired };
}
