import { BadInput } from '../../errors.ts';
import { isObject, type JsonObject } from '../json.ts';
import { listAt, objectAt, optionalTextAt, textAt, textsAt } from '../shape.ts';
import type { Entry, Names } from '../state.ts';

export interface Instance {
  entry: Entry;
  raw: JsonObject;
  provider: string;
  /** Addresses without instance keys. */
  dependencies: string[];
  names: () => Names;
}

export interface TerraformResource {
  raw: JsonObject;
  /** The address without any instance key, which is how dependencies name it. */
  group: string;
  /** Its module's address without keys, and a dot. Empty at the root. */
  scope: string;
  instances: Instance[];
}

export function readResource(value: unknown, place: string): TerraformResource {
  const raw = objectAt(value, place);
  const module = optionalTextAt(raw.module, `${place}.module`);
  const type = textAt(raw.type, `${place}.type`);
  const name = textAt(raw.name, `${place}.name`);
  const mode = textAt(raw.mode, `${place}.mode`);
  if (mode !== 'managed' && mode !== 'data') {
    throw new BadInput(`${place}.mode is neither "managed" nor "data"`);
  }
  const local = `${mode === 'managed' ? '' : `${mode}.`}${type}.${name}`;
  const whole = module ? `${module}.${local}` : local;
  const scope = module ? `${withoutKeys(module)}.` : '';
  const group = scope + local;

  const instances = listAt(raw.instances, `${place}.instances`).map((item, index): Instance => {
    const at = `${place}.instances[${index}]`;
    const instance = objectAt(item, at);
    const key = keyOf(instance.index_key, at);
    const deposed = optionalTextAt(instance.deposed, `${at}.deposed`);
    return {
      entry: {
        address: whole + key,
        copy: deposed && `deposed ${deposed}`,
        type,
        role: mode === 'managed' ? 'resource' : 'reading',
        links: [],
        values: [instance.attributes, instance.attributes_flat].filter(isObject),
        retained: instance.skip_destroy === true,
      },
      raw: instance,
      provider: textAt(instance.provider || raw.provider, `${place}.provider`),
      dependencies: [
        ...textsAt(instance.dependencies, `${at}.dependencies`),
        ...textsAt(instance.depends_on, `${at}.depends_on`).map((relative) => scope + relative),
      ].map(withoutKeys),
      names: () => ({ full: [whole], short: [group, local, local + key, name, name + key] }),
    };
  });
  return { raw, group, scope, instances };
}

function keyOf(key: unknown, place: string): string {
  if (key === undefined || key === null) return '';
  if (typeof key === 'number' || typeof key === 'string') return `[${JSON.stringify(key)}]`;
  throw new BadInput(`${place}.index_key is neither a number nor text`);
}

/** Whether Terraform recorded a dependency on the resource of which `target` is an instance. */
export function dependsOnBlockOf({ links }: Entry, target: Entry): boolean {
  const group = withoutKeys(target.address);
  return links.some(({ to }) => to.role === 'group' && to.address === group);
}

export function withoutKeys(address: string): string {
  return address.includes('[') ? address.replace(/\[(?:\d+|"(?:[^"\\]|\\.)*")\]/g, '') : address;
}
