import { inheritance } from '../inherit.ts';
import { isObject, type JsonObject } from '../json.ts';
import type { Entry } from '../state.ts';
import type { PulumiResource } from './resource.ts';

export interface Repair {
  /** What stays, in an order that Pulumi accepts. */
  kept: PulumiResource[];
  rewritten: JsonObject[];
  repaired: Entry[];
}

/** `resources` are in dependency order. */
export function repairLinks(resources: PulumiResource[], removed: ReadonlySet<Entry>): Repair {
  const inherited = inheritance(
    resources.map(({ entry }) => entry),
    removed,
  );
  const earlier = new Set<string>();
  const stays = (urn: unknown) => typeof urn === 'string' && earlier.has(urn);
  const adopters = new Map<unknown, unknown>();
  const parentFor = ({ parent }: JsonObject) => (stays(parent) ? parent : adopters.get(parent));
  const root = resources.find(({ entry }) => entry.type === 'pulumi:pulumi:Stack')?.entry.address;

  const repair: Repair = { kept: [], rewritten: [], repaired: [] };
  for (const resource of resources) {
    const { entry, raw, references } = resource;
    if (removed.has(entry)) {
      adopters.set(entry.address, parentFor(raw));
      continue;
    }
    let result = raw;
    if (references.some(({ urn }) => !stays(urn))) {
      result = withoutLinks(raw, stays);
      // The URN is left as it is, so that the program still finds the resource by it.
      if (raw.parent) result.parent = parentFor(raw) ?? (stays(root) ? root : undefined);
      const more = inherited(entry).map(({ address }) => address);
      const own: unknown[] = Array.isArray(result.dependencies) ? result.dependencies : [];
      if (more.length > 0) result.dependencies = [...new Set([...own, ...more])];
      repair.repaired.push(entry);
    }
    repair.kept.push(resource);
    repair.rewritten.push(result);
    earlier.add(entry.address);
  }
  return repair;
}

/** A copy of a resource with only the links whose target stays. */
export function withoutLinks(raw: JsonObject, stays: (urn: unknown) => boolean): JsonObject {
  const result = { ...raw };
  const filtered = (urns: unknown) => (Array.isArray(urns) ? urns.filter(stays) : urns);
  for (const field of ['parent', 'deletedWith', 'viewOf']) {
    if (raw[field] && !stays(raw[field])) result[field] = undefined;
  }
  for (const field of ['dependencies', 'replaceWith']) result[field] = filtered(raw[field]);
  if (isObject(raw.propertyDependencies)) {
    result.propertyDependencies = Object.fromEntries(
      Object.entries(raw.propertyDependencies).map(([name, urns]) => [name, filtered(urns)]),
    );
  }
  return result;
}
