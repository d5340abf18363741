// Lists what carries the environment's tag: once for the plan, and again when all else is over.
import pLimit from 'p-limit';
import { outcomeOfTagged, taggedProblems } from '../../model/cloud/tagged/outcome.ts';
import {
  explainLeft,
  explainUnlisted,
  sortTagged,
  tagText,
  type TaggedSummary,
} from '../../model/cloud/tagged/resources.ts';
import type { Ledger } from '../../model/execution/ledger.ts';
import type { StepOutcome } from '../../model/execution/outcome.ts';
import type { Situation } from '../../model/execution/situation.ts';
import { explained, identify } from '../../model/resource.ts';
import { isGroupName } from '../../model/stuck/adoption.ts';
import { membersOf } from '../../model/stuck/group.ts';
import { count } from '../../model/text.ts';
import type { ActivityContext } from '../dependencies.ts';
import { findTagged } from '../providers/tagged.ts';
import type { Journal } from '../runs/journal.ts';
import type { ObservedState } from './observe.ts';

const LISTINGS_AT_ONCE = 4;
/** A message quotes this many environments. The receipt has them all. */
const MOST_QUOTED = 3;

/** One listing for each environment. A drain leaves it standing, and a run for orphans has none. */
async function list(
  { clouds, signal }: ActivityContext,
  { env, findings }: ObservedState,
  ledger: Ledger,
  last?: TaggedSummary,
) {
  const { cloud } = env.policy.cluster;
  const key = cloud?.environmentTag;
  if (!key || env.spec.mode !== 'delete' || env.spec.orphans) return undefined;
  const search = await clouds.tagSearch(cloud, signal);
  const known = [last?.left, last?.kept, last?.gone, last?.unlisted].flatMap((it) => it ?? []);
  const listings = await pLimit(LISTINGS_AT_ONCE).map(membersOf(env), async ({ spec }) => {
    const tag = { key, value: spec.name };
    const earlier = known.filter(({ uid }) => (last?.values?.[uid] ?? tag.value) === tag.value);
    const found = await findTagged(search, tag, earlier.map(identify), signal);
    return { tag, ...found, ...sortTagged(found.resources, tag, { findings, ledger }) };
  });
  const notChecked = listings.flatMap(({ tag, denied, unlisted, notChecked: others }) => [
    ...denied.map((why) => `What is tagged ${tagText(tag)}: ${why}`),
    ...others,
    ...unlisted.map((it) => explainUnlisted(it, tag)),
  ]);
  const values = listings.flatMap(({ tag, resources }) =>
    resources.map(({ resource }) => [resource.uid, tag.value] as const),
  );
  const denials = listings.flatMap(({ tag, denied }) => taggedProblems(tag, [], denied) || []);
  const summary: TaggedSummary = {
    left: listings.flatMap(({ tag, left }) => left.map((it) => explainLeft(it, tag))),
    kept: listings.flatMap(({ kept }) => kept),
    gone: listings.flatMap(({ gone }) => gone),
    unlisted: listings.flatMap(({ unlisted }) => unlisted),
    denied: denials.length > 0 ? denials : undefined,
    notChecked: [...new Set(notChecked)],
    values: isGroupName(env.spec) ? Object.fromEntries(values) : undefined,
  };
  return { listings, summary };
}

export async function planTagged(
  context: ActivityContext,
  seen: ObservedState,
  ledger: Ledger,
): Promise<TaggedSummary | undefined> {
  return (await list(context, seen, ledger))?.summary;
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
  if (!outcome.ending) return outcome;
  const last = ledger.tagged;
  let found;
  try {
    found = await list(context, seen, ledger, last);
  } catch (error) {
    // Only `completed` needs this proof. An `incomplete` receipt names what the plan found.
    if (outcome.ending === 'completed') throw error;
  }
  if (!found) return outcome;
  const { listings, summary } = found;
  const firstCheckedAt = last?.firstCheckedAt ?? clock;
  const tagged = { ...summary, firstCheckedAt };
  if (JSON.stringify(tagged) !== JSON.stringify(last)) await journal.append({ tagged });

  const all = listings.flatMap(({ tag, left, denied }) => taggedProblems(tag, left, denied) || []);
  const more = all.length - MOST_QUOTED;
  const others = more > 0 ? [`(And ${count(more, 'more environment')}.)`] : [];
  const problems = [...all.slice(0, MOST_QUOTED), ...others].join(' ');
  if (outcome.ending !== 'completed')
    return { ...outcome, message: `${outcome.message} ${problems}`.trim() };

  const { finalizerTimeoutMs } = seen.env;
  const times = { waitedMs: clock - firstCheckedAt, finalizerTimeoutMs, giveUpMs };
  const changed = listings.flatMap((listing) => outcomeOfTagged({ ...listing, ...times }) ?? []);
  if (changed.length === 0) return outcome;
  const removed = `Removed ${count(ledger.gone.size, 'resource')}.`;
  const waiting = changed.find(({ ending }) => !ending);
  return waiting ?? { ending: 'incomplete', message: `${problems} ${removed}` };
}
