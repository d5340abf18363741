// Lists what carries the environment's tag: once for the plan, and again when all else is over.
import { outcomeOfTagged, taggedProblems } from '../../model/cloud/tagged/outcome.ts';
import {
  explainLeft,
  sortTagged,
  tagText,
  type EnvironmentTag,
  type OtherEvidence,
  type TaggedSummary,
} from '../../model/cloud/tagged/resources.ts';
import type { CloudSettings } from '../../model/config/clusters.ts';
import type { Ledger } from '../../model/execution/ledger.ts';
import type { StepOutcome } from '../../model/execution/outcome.ts';
import type { Situation } from '../../model/execution/situation.ts';
import { explained, identify, type Resource } from '../../model/resource.ts';
import { isGroupName } from '../../model/stuck/adoption.ts';
import { count } from '../../model/text.ts';
import type { ActivityContext } from '../dependencies.ts';
import { findTagged } from '../providers/tagged.ts';
import type { Journal } from '../runs/journal.ts';
import type { ObservedState } from './observe.ts';

type TagInCloud = EnvironmentTag & { cloud: CloudSettings };

/** A drain leaves the environment standing, and a run for orphans has none. */
function tagOf({ env: { spec, policy } }: ObservedState): TagInCloud | undefined {
  const { cloud } = policy.cluster;
  if (!cloud?.environmentTag || spec.mode !== 'delete' || spec.orphans) return undefined;
  return isGroupName(spec) ? undefined : { cloud, key: cloud.environmentTag, value: spec.name };
}

async function list(
  { clouds, signal }: ActivityContext,
  { findings }: ObservedState,
  tag: TagInCloud,
  { ledger, earlier }: { ledger: OtherEvidence['ledger']; earlier: Resource[] },
) {
  const search = await clouds.tagSearch(tag.cloud, signal);
  const { resources, denied, notChecked } = await findTagged(search, tag, earlier, signal);
  const { left, kept, gone } = sortTagged(resources, tag, { findings, ledger });
  const summary: TaggedSummary = {
    left: left.map((it) => explainLeft(it, tag)),
    kept,
    gone,
    notChecked: [...denied.map((why) => `What is tagged ${tagText(tag)}: ${why}`), ...notChecked],
  };
  return { left, denied, summary };
}

export async function planTagged(
  context: ActivityContext,
  seen: ObservedState,
  ledger: Ledger,
): Promise<TaggedSummary | undefined> {
  const tag = tagOf(seen);
  return tag && (await list(context, seen, tag, { ledger, earlier: [] })).summary;
}

/** What the receipt says if the teardown ends before its last check. */
export async function recordTagged(journal: Journal, planned: TaggedSummary): Promise<void> {
  const reason = "It carried the environment's tag, and the teardown ended before its last check.";
  const left = planned.left.map((it) => explained(it, reason));
  await journal.append({ tagged: { ...planned, left } });
}

/** Takes an outcome that ends the teardown. It may put the end off, or make it `incomplete`. */
export async function checkTagged(
  context: ActivityContext,
  journal: Journal,
  seen: ObservedState,
  { ledger, clock, giveUpMs }: Situation,
  outcome: StepOutcome,
): Promise<StepOutcome> {
  const tag = tagOf(seen);
  if (!tag || !outcome.ending) return outcome;
  const last = ledger.tagged;
  const earlier = [...(last?.left ?? []), ...(last?.kept ?? []), ...(last?.gone ?? [])];
  let listing;
  try {
    listing = await list(context, seen, tag, { ledger, earlier: earlier.map(identify) });
  } catch (error) {
    // Only `completed` needs this proof. An `incomplete` receipt names what the plan found.
    if (outcome.ending === 'completed') throw error;
    return outcome;
  }
  const { left, denied, summary } = listing;
  const firstCheckedAt = last?.firstCheckedAt ?? clock;
  const tagged = { ...summary, firstCheckedAt };
  if (JSON.stringify(tagged) !== JSON.stringify(last)) await journal.append({ tagged });

  if (outcome.ending !== 'completed') {
    const problems = taggedProblems(tag, left, denied);
    return { ...outcome, message: `${outcome.message} ${problems}`.trim() };
  }
  const { finalizerTimeoutMs } = seen.env;
  const waitedMs = clock - firstCheckedAt;
  const changed = outcomeOfTagged({ tag, left, denied, waitedMs, finalizerTimeoutMs, giveUpMs });
  if (!changed?.ending) return changed ?? outcome;
  const removed = `Removed ${count(ledger.gone.size, 'resource')}.`;
  return { ...changed, message: `${changed.message} ${removed}` };
}
