import { BadInput } from '../../errors.ts';
import { isObject, type JsonObject } from '../json.ts';
import { flagAt, objectAt, optionalTextAt, textAt, textsAt } from '../shape.ts';
import type { Entry, LinkKind } from '../state.ts';

const PROVIDER_TYPE = 'pulumi:providers:';

export interface Reference {
  urn: string;
  kind: LinkKind;
  property?: string;
}

/** An entry together with what the file says of it. */
export interface PulumiResource {
  entry: Entry;
  raw: JsonObject;
  id?: string;
  /** The provider's URN and id, joined by `::`. */
  provider?: string;
  references: Reference[];
}

export function readResource(value: unknown, place: string): PulumiResource {
  const raw = objectAt(value, place);
  const address = textAt(raw.urn, `${place}.urn`);
  if (!address.startsWith('urn:pulumi:')) throw new BadInput(`${place}.urn is not a URN`);
  const type = textAt(raw.type, `${place}.type`);
  const id = optionalTextAt(raw.id, `${place}.id`);
  const isProvider = type.startsWith(PROVIDER_TYPE);
  const entry: Entry = {
    address,
    copy: flagAt(raw.delete, `${place}.delete`) ? 'superseded' : undefined,
    type: isProvider ? `provider:${type.slice(PROVIDER_TYPE.length)}` : type,
    role: isProvider ? 'provider' : roleOf(raw),
    links: [],
    values: [{ id, recordedAt: raw.created }, raw.outputs, raw.inputs].filter(isObject),
    protected: flagAt(raw.protect, `${place}.protect`),
    retained: raw.retainOnDelete === true || raw.pendingReplacement === true,
  };
  const provider = optionalTextAt(raw.provider, `${place}.provider`);
  if (provider && !/^urn:pulumi:.+::.+::.+::/s.test(provider)) {
    throw new BadInput(`${place}.provider is not a provider reference`);
  }
  return { entry, raw, id, provider, references: referencesOf(raw, place) };
}

function roleOf(raw: JsonObject): Entry['role'] {
  if (raw.external === true) return 'reading';
  return raw.custom === true || raw.id ? 'resource' : 'component';
}

function referencesOf(raw: JsonObject, place: string): Reference[] {
  const references: Reference[] = [];
  for (const kind of ['parent', 'deletedWith', 'viewOf'] as const) {
    const urn = raw[kind] ? textAt(raw[kind], `${place}.${kind}`) : undefined;
    if (urn) references.push({ urn, kind });
  }
  const add = (list: unknown, field: string, kind: LinkKind, property?: string) => {
    if (!list) return;
    for (const urn of textsAt(list, `${place}.${field}`)) references.push({ urn, kind, property });
  };
  // With no record by property, Pulumi takes each input to come from every dependency.
  const anyProperty = raw.propertyDependencies ? undefined : '*';
  add(raw.dependencies, 'dependencies', 'dependency', anyProperty);
  add(raw.replaceWith, 'replaceWith', 'replaceWith');
  const byProperty = objectAt(raw.propertyDependencies ?? {}, `${place}.propertyDependencies`);
  for (const [property, urns] of Object.entries(byProperty)) {
    add(urns, 'propertyDependencies', 'property', property);
  }
  return references;
}

/** A name may itself hold `::`. */
export function partsOf(urn: string): { stack: string; type: string; name: string } {
  const [stack = '', , types = '', ...name] = urn.slice('urn:pulumi:'.length).split('::');
  return { stack, type: types.slice(types.lastIndexOf('$') + 1), name: name.join('::') };
}
