// Lists by tag, and then reads each resource by its id, since every cloud's tag listing lags.
import type { Tags } from '../../model/cloud/decision.ts';
import {
  tagText,
  type EnvironmentTag,
  type TaggedListing,
  type TaggedResource,
} from '../../model/cloud/tagged/resources.ts';
import { messageOf } from '../../model/errors.ts';
import type { Resource } from '../../model/resource.ts';

/** What a provider offers for `cloud.environmentTag`. It only reads. */
export interface TagSearch {
  /** It may return stale entries, and values that differ in case. Only a denial is not thrown. */
  list(tag: EnvironmentTag): Promise<TagEntries>;
  /** Asks the resource's own service. Undefined for a type that it cannot ask about. */
  read(resource: Resource): Promise<ResourceState | undefined>;
  /** The tag's value, by the provider's rules for tag names. */
  valueOf(tags: Tags, key: string): string | undefined;
  aliasesOf(resource: Resource): string[];
  /** Whether anything carries the tag, with any value. */
  isInUse(key: string): Promise<boolean>;
}

export interface TagEntries extends Omit<TaggedListing, 'resources'> {
  entries: { resource: Resource; tags?: Tags }[];
}

export interface ResourceState {
  /** `gone` includes what only lingers as a record, such as a terminated instance. */
  state: 'exists' | 'deleting' | 'gone';
  detail?: string;
  /** Absent when the read does not return them. */
  tags?: Tags;
}

/** `earlier` holds what was found before. It is read even if the listing has dropped it. */
export async function findTagged(
  search: TagSearch,
  tag: EnvironmentTag,
  earlier: Resource[],
  signal: AbortSignal,
): Promise<TaggedListing> {
  const { entries, denied, notChecked } = await search.list(tag);
  const carries = (tags: Tags) => search.valueOf(tags, tag.key) === tag.value;
  const listed = new Map(
    entries.filter(({ tags }) => !tags || carries(tags)).map((it) => [it.resource.uid, it]),
  );
  const known = new Set(earlier.map(({ uid }) => uid));
  const dropped = earlier.filter(({ uid }) => !listed.has(uid));

  async function confirm(resource: Resource): Promise<TaggedResource[]> {
    const entry = listed.get(resource.uid);
    const found = { resource, tags: entry?.tags, aliases: search.aliasesOf(resource) };
    // A listing that was denied has dropped nothing.
    const mayBeListed = entry !== undefined || denied.length > 0;
    let now: ResourceState | undefined;
    try {
      now = await search.read(resource);
    } catch (error) {
      signal.throwIfAborted();
      return [{ ...found, state: 'unconfirmed', detail: messageOf(error) }];
    }
    if (!now) {
      return mayBeListed
        ? [{ ...found, state: 'unconfirmed', detail: 'Unwind cannot read this type by its id.' }]
        : [{ ...found, state: 'unlisted' }];
    }
    const hasTag = now.tags ? carries(now.tags) : mayBeListed;
    // An entry that was stale from the start is nothing to this teardown.
    if ((now.state === 'gone' || !hasTag) && !known.has(resource.uid)) return [];
    const read = { ...found, detail: now.detail, tags: now.tags ?? found.tags };
    if (hasTag || now.state !== 'exists') return [{ ...read, state: now.state }];
    const value = now.tags && search.valueOf(now.tags, tag.key);
    return value
      ? [{ ...read, state: 'retagged', detail: `It is now tagged ${tagText({ ...tag, value })}.` }]
      : [{ ...read, state: 'untagged' }];
  }

  const all = [...[...listed.values()].map(({ resource }) => resource), ...dropped];
  const resources = (await Promise.all(all.map(confirm))).flat();
  resources.sort((a, b) => a.resource.uid.localeCompare(b.resource.uid));
  return { resources, denied, notChecked };
}
