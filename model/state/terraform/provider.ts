import type { Entry, Names } from '../state.ts';

/** A module, the plugin, an alias and OpenTofu's instance key. Before 0.13: `provider.aws.alias`. */
const ADDRESS = /^(.*?)provider(?:\["(?:[^"]*\/)?([^"/]+)"\]|\.([\w-]+))(\.[\w-]+)?(\[.*\])?$/s;

function partsOf(address: string) {
  const [, module = '', plugin, legacyPlugin, alias = '', key = ''] = ADDRESS.exec(address) ?? [];
  return { module, plugin: plugin ?? legacyPlugin ?? '', alias, key };
}

/** State holds nothing of a provider but its address, on each of its resources. */
export function providerEntry(address: string): Entry {
  const type = `provider:${partsOf(address).plugin}`;
  return { address, type, role: 'provider', links: [], values: [] };
}

export function providerNames({ address }: Entry): Names {
  const { module, plugin, alias, key } = partsOf(address);
  const local = [plugin + alias, plugin + alias + key];
  return {
    full: key ? [address.slice(0, -key.length)] : [],
    short: local.flatMap((name) => [name, module + name, `${module}provider.${name}`]),
  };
}
