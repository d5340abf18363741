// What an object's conditions and events say is wrong with it, and nothing that is merely so.
import { formatDuration } from '../duration.ts';
import type { Inventory } from '../kubernetes/inventory.ts';
import { conditionsOf, type Condition, type KubeObject } from '../kubernetes/object.ts';
import { shorten } from '../text.ts';

/** A condition's type says which of its values is the healthy one. The first that fits decides. */
const BAD_WHEN: [type: RegExp, status: 'True' | 'False' | undefined][] = [
  [/^(Not[A-Z]|Un(?!install|regist|publish|mount|bound|lock))|(NotReady|Unavailable)$/, 'True'],
  [/^No[A-Z]|(Ready|Available|Healthy|Synced|Succeeded|Free)$/, 'False'],
  [/fail(?!over)|error|degraded|stalled|blocked|pressure|unhealthy|invalid|conflict/i, 'True'],
  [/terminal|recoverable|halted|denied|rejected|missing|problem|exceeded|expired|lost/i, 'True'],
  // These tell what is going on, and either value can be healthy.
  [/(ing|Paused|Suspended|Hibernated|Stopped|Disabled|Progress|Required|Needed)$/, undefined],
  [/(Valid|Active|Complete|Successful|Success|UpToDate|Refs|ed)$/, 'False'],
];
const TROUBLE =
  /\b(?<!\bno |\bwithout |\bnot )(fail(s|ed|ing|ures?)?|errors?|denied|forbidden|cannot|could not|unable|timed out|exceeded|refused|invalid)\b/i;
/** An object stops being ready when it is deleted, and that is no fault. */
const EXPECTED = /^(Delet(ing|ed)|Terminating|Finalizing|Reconciling|Progressing|\w*Paused)$/;

/** Argo CD's conditions have no status: one that is listed holds. */
export function isFault({ type, status = 'True', reason = '', message }: Condition): boolean {
  if (typeof message !== 'string' || !message) return false;
  const words = `${String(reason).replace(/(?<=[a-z])[A-Z]/g, ' $&')} ${message}`;
  const [, badWhen] = BAD_WHEN.find(([pattern]) => pattern.test(type)) ?? [];
  if (!badWhen || status === 'Unknown' || (status === badWhen && EXPECTED.test(reason)))
    return TROUBLE.test(words);
  return status === badWhen;
}

/** A controller that failed just before the deletion began is most likely failing still. */
const SLACK_MS = 60_000;
const MOST_CONDITIONS = 3;
const RECENT_MS = 10 * 60_000;

export interface ReportedErrors {
  /** The latest warning and the faulty conditions, each with its age if it is old. */
  current: string[];
  /** A sentence on a warning that ended before the deletion began. */
  earlier?: string;
}

export function reportedErrors(object: KubeObject, inventory: Inventory): ReportedErrors {
  const since = Date.parse(object.deletedAt ?? '') - SLACK_MS;
  const ago = (at: number) => `${formatDuration(inventory.now - at)} ago`;
  // The latest is often a summary, such as "not synced", and the cause is in another.
  const faults = conditionsOf(object)
    .filter(isFault)
    .toSorted(
      (a, b) =>
        Number(a.status === 'Unknown') - Number(b.status === 'Unknown') ||
        (b.lastTransitionTime ?? '').localeCompare(a.lastTransitionTime ?? ''),
    );
  const current = [...Map.groupBy(faults, ({ message = '' }) => message)]
    .slice(0, MOST_CONDITIONS)
    .map(([message, [first]]) => {
      const old = Date.parse(first?.lastTransitionTime ?? '') < since;
      return shorten(message, 500) + (old ? ' (since before the deletion began)' : '');
    });

  const warning = inventory.warnings.get(object.uid);
  if (!warning || faults.some(({ message }) => message === warning.message)) return { current };
  const text = shorten(warning.message, 500);
  if (warning.at < since) {
    const earlier = `Its last warning was ${ago(warning.at)}, before the deletion began, and may be unrelated: "${text}"`;
    return { current, earlier };
  }
  const age = inventory.now - warning.at > RECENT_MS ? ` (last seen ${ago(warning.at)})` : '';
  return { current: [text + age, ...current] };
}
