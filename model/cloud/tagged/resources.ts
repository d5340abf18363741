// What carries the environment's tag. A tag is never a reason to delete, only to report.
import type { Ledger } from '../../execution/ledger.ts';
import { hasProtection } from '../../protection.ts';
import { describe, explained, type Explained, type Resource } from '../../resource.ts';
import type { Tags } from '../decision.ts';
import type { CloudFinding } from '../findings.ts';

export interface EnvironmentTag {
  key: string;
  value: string;
}

export const tagText = ({ key, value }: EnvironmentTag) => `${key}=${value}`;

/** A resource that the tag listing returned now or in the plan, after a read by its id. */
export interface TaggedResource {
  resource: Resource;
  /**
   * `untagged` has lost the tag, and `retagged` has another value. `unconfirmed` cannot be read by
   * id, and nor can `unlisted`, which the listing has dropped.
   */
  state: 'exists' | 'deleting' | 'untagged' | 'retagged' | 'unconfirmed' | 'unlisted' | 'gone';
  /** A sentence on the state, such as why the resource cannot be read. */
  detail?: string;
  tags?: Tags;
  /** The other ids by which a finding may know it, or know what it is a part of. */
  aliases: string[];
}

export interface TaggedListing {
  resources: TaggedResource[];
  /** Why a part of the account could not be listed at all. */
  denied: string[];
  /** Sentences on what the listing may lack, though nothing failed. */
  notChecked: string[];
}

/** What carries the environment's tag, apart from what the teardown deletes or keeps on other proof. */
export interface TaggedSummary {
  left: Explained[];
  kept: Explained[];
  gone: Explained[];
  unlisted?: Resource[];
  /** Why a part of the account could not be listed. Absent if all of it was. */
  denied?: string[];
  notChecked: string[];
  /** When the teardown, being otherwise over, began to wait for these. */
  firstCheckedAt?: number;
  /** In a teardown that adopts several namespaces, the tag's value on each resource, by its uid. */
  values?: Record<string, string>;
}

/** What the teardown knows by other means than the tag. */
export interface OtherEvidence {
  findings: CloudFinding[];
  ledger: Pick<Ledger, 'findings' | 'seen' | 'gone'>;
}

export interface SortedTagged {
  /** What must be gone at the end, and is not. */
  left: TaggedResource[];
  kept: Explained[];
  gone: Explained[];
  /** Most likely gone, but a lost tag would look the same. */
  unlisted: Resource[];
}

export function sortTagged(
  resources: TaggedResource[],
  tag: EnvironmentTag,
  { findings: current, ledger }: OtherEvidence,
): SortedTagged {
  const findings = [...ledger.findings.values(), ...current];
  const latest = [...new Map(findings.map((it) => [it.resource.uid, it])).values()];
  const toDelete = idsOf(
    current
      .filter(({ decision }) => decision === 'delete')
      .flatMap(({ resource, contents = [] }) => [resource, ...contents]),
  );
  const keptOnPurpose = idsOf(latest.filter(isKeptOnPurpose).map(({ resource }) => resource));
  const provenGone = idsOf([...ledger.seen.values()].filter(({ uid }) => ledger.gone.has(uid)));

  const sorted: SortedTagged = { left: [], kept: [], gone: [], unlisted: [] };
  for (const tagged of resources) {
    const { resource, state, detail, tags, aliases } = tagged;
    const isIn = (ids: Set<string>) =>
      [resource.uid, ...aliases].some((id) => ids.has(id.toLowerCase()));
    const stale = isIn(provenGone) && ['unconfirmed', 'unlisted', 'gone'].includes(state);
    if (stale || isIn(toDelete) || isIn(keptOnPurpose)) continue;
    const protection = (['retain', 'protect'] as const).find((it) => hasProtection(it, tags));
    if (state === 'gone') {
      sorted.gone.push(explained(resource, detail ?? 'It no longer exists.'));
    } else if (state === 'unlisted') {
      sorted.unlisted.push(resource);
    } else if (state === 'retagged') {
      sorted.kept.push(explained(resource, `It was tagged ${tagText(tag)}. ${detail}`));
    } else if (protection) {
      const reason = `It is tagged unwind/${protection}, so it need not go with ${tag.value}.`;
      sorted.kept.push(explained(resource, reason));
    } else {
      sorted.left.push(tagged);
    }
  }
  return sorted;
}

/** What is kept only for lack of proof is still a leftover, if it carries the tag. */
function isKeptOnPurpose({ decision, retained, keepsDns, memo }: CloudFinding): boolean {
  return decision === 'keep' && !!(retained ?? keepsDns ?? memo?.keptForUser);
}

/** A uid may end in a creation stamp, which no listing by tag shows. */
function idsOf(resources: Resource[]): Set<string> {
  const ids = resources.flatMap(({ uid, cloudId = uid }) => [cloudId, uid.replace(/[@#].*/, '')]);
  return new Set(ids.map((id) => id.toLowerCase()));
}

export function explainLeft(
  { resource, state, detail }: TaggedResource,
  tag: EnvironmentTag,
): Explained {
  const text = tagText(tag);
  const reasons: Partial<Record<TaggedResource['state'], string>> = {
    unconfirmed: `It was listed with the tag ${text}, but that entry may be stale.`,
    deleting: `It was tagged ${text}, and is being deleted.`,
    untagged: `It has lost the tag ${text}, but still exists.`,
  };
  const reason = reasons[state] ?? `It is tagged ${text}, and Unwind deletes nothing by tag alone.`;
  return explained(resource, [reason, detail].filter(Boolean).join(' '));
}

export function explainUnlisted(resource: Resource, tag: EnvironmentTag): string {
  return `Whether ${describe(resource)} is gone: it is no longer listed with the tag ${tagText(tag)}, and Unwind cannot read this type by its id.`;
}
