import { BadInput } from '../../errors.ts';
import { inDependencyOrder } from '../graph.ts';
import type { ExactJson, JsonObject } from '../json.ts';
import { listAt, requireVersion, textAt } from '../shape.ts';
import type { Entry, State } from '../state.ts';
import { providerEntry, providerNames } from './provider.ts';
import { repairLinks } from './repair.ts';
import { readResource, type TerraformResource } from './resource.ts';

export function readTerraform(top: JsonObject, json: ExactJson): State {
  requireVersion(top.version, 'Terraform state', [4]);
  textAt(top.lineage, 'lineage');
  const serial = json.digitsOf(top.serial) ?? '';
  if (!/^\d+$/.test(serial)) throw new BadInput('serial is missing or is not a whole number');
  const resources = listAt(top.resources, 'resources').map((value, index) =>
    readResource(value, `resources[${index}]`),
  );
  const providers = linkInstances(resources);
  const names = new Map(
    resources.flatMap(({ instances }) => instances).map((one) => [one.entry, one.names]),
  );
  const entries = inDependencyOrder([...providers, ...names.keys()]);
  const isOpenTofu = providers.some(({ address }) => address.includes('registry.opentofu.org/'));

  return {
    format: 'terraform',
    entries,
    namesOf: (entry) => names.get(entry)?.() ?? providerNames(entry),
    without(removed) {
      const { rewritten, repaired } = repairLinks(resources, entries, removed);
      const next = json.numberFrom(String(BigInt(serial) + 1n));
      const text = json.print({ ...top, serial: next, resources: rewritten });
      return { text, repaired, warnings: [] };
    },
    loadCommands: (file) =>
      (isOpenTofu ? ['tofu'] : ['terraform', 'tofu']).map((tool) => [tool, 'state', 'push', file]),
  };
}

/** Links each instance to its provider and to what it depends on. Returns the providers. */
function linkInstances(resources: TerraformResource[]): Entry[] {
  const groups = new Map<string, Entry>();
  for (const { group: address, instances } of resources) {
    for (const { entry } of instances) {
      const group = groups.get(address) ?? groupEntry(address);
      groups.set(address, group);
      group.links.push({ to: entry, kind: 'dependency' });
    }
  }
  const providers = new Map<string, Entry>();
  for (const { group, instances } of resources) {
    for (const { entry, provider, dependencies } of instances) {
      entry.provider = providers.get(provider) ?? providerEntry(provider);
      providers.set(provider, entry.provider);
      entry.links.push({ to: entry.provider, kind: 'provider' });
      for (const address of dependencies) {
        // Terraform ignores a dependency on the resource itself, or on one that is not in state.
        const to = address === group ? undefined : groups.get(address);
        if (to) entry.links.push({ to, kind: 'dependency' });
      }
    }
  }
  return [...providers.values()];
}

function groupEntry(address: string): Entry {
  return { address, type: '', role: 'group', links: [], values: [] };
}
