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

/** All of its address but the plugin. Plugins for one cluster are commonly configured side by side. */
export function slotOf({ address }: Entry): string {
  const { module, alias, key } = partsOf(address);
  return module + alias + key;
}

/** Its alias and its instance's key, as they were written. */
export function aliasesOf({ address }: Entry): string[] {
  const { alias, key } = partsOf(address);
  return [alias.slice(1), key.slice(2, -2)].filter(Boolean);
}

export function providerNames({ address }: Entry): Names {
  const { module, plugin, alias, key } = partsOf(address);
  const local = [plugin + alias, plugin + alias + key];
  return {
    full: key ? [address.slice(0, -key.length)] : [],
    short: local.flatMap((name) => [name, module + name, `${module}provider.${name}`]),
  };
}
