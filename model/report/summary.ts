// All that the report needs of one teardown. It is stored, and outlasts the teardown's own records.
import type { Approval } from '../approval.ts';
import { describe, type Resource } from '../resource.ts';
import type { RunState } from '../run-state.ts';
import type { RunEvent, TeardownRequest } from '../run.ts';
import { namedNamespaces, reachesBeyondNames, type ClusterRef } from '../spec.ts';
import { shorten } from '../text.ts';
import { timeWaited, waitsOf, type Wait } from './waiting.ts';

export type Counts = Record<string, number>;

/** What one finalizer, or one controller, did to one teardown. */
export interface Trouble {
  name: string;
  /** For a finalizer. */
  controllers?: string[];
  objects: number;
  forced: number;
  waitedMs: number;
}

export interface TeardownSummary {
  id: string;
  /** Absent if every record of its request is damaged. */
  subject?: {
    name: string;
    cluster: ClusterRef;
    /** Absent if it could reach the whole cluster. */
    namespaces?: string[];
    requestedBy: string;
  };
  requestedAt: string;
  state: RunState;
  endedAt?: string;
  removed: Counts;
  cleanedUp: Counts;
  leftBehind: number;
  forced: Sampled;
  leaks: Sampled;
  approvals: Counts;
  waitedMs: number;
  finalizers: Trouble[];
  controllers: Trouble[];
  /** A sentence on each reason why these figures may be too low. */
  gaps: string[];
}

/** How many there were, and the first few in words. */
export interface Sampled {
  count: number;
  first: string[];
}

/** What a teardown did, from its receipt or else from its journal. */
export interface Work {
  deleted: Resource[];
  /** Those of `deleted` that Unwind removed in a controller's place. */
  cleanedUp: Resource[];
  forced: (Resource & { finalizer?: string; approvedBy?: string })[];
  leaks: string[];
  leftBehind: number;
}

export const NO_WORK: Work = { deleted: [], cleanedUp: [], forced: [], leaks: [], leftBehind: 0 };

export interface SummarySources {
  id: string;
  request?: Pick<TeardownRequest, 'spec' | 'requestedBy'>;
  requestedAt: string;
  state: RunState;
  endedAt?: string;
  work: Work;
  approvals: Approval[];
  events: RunEvent[];
  /** When an approval that was never settled stops counting. */
  waitedUntil: number;
  gaps: string[];
}

const MOST_SAMPLED = 5;
const UNKNOWN = 'unknown';

export function summaryOf(sources: SummarySources): TeardownSummary {
  const { id, request, requestedAt, state, endedAt, work, approvals, gaps } = sources;
  const waits = waitsOf(approvals, sources.events, sources.waitedUntil);
  const forced = [...new Map(work.forced.map((one) => [finalizerKey(one), one])).values()];
  return {
    id,
    subject: request && {
      name: request.spec.name,
      cluster: request.spec.cluster,
      namespaces: reachesBeyondNames(request.spec) ? undefined : namedNamespaces(request.spec),
      requestedBy: request.requestedBy,
    },
    requestedAt,
    state,
    endedAt,
    removed: countEach(work.deleted.map(({ kind }) => kind)),
    cleanedUp: countEach(work.cleanedUp.map(({ kind }) => kind)),
    leftBehind: work.leftBehind,
    forced: sample(forced.map(describeForced)),
    leaks: sample(work.leaks),
    approvals: countEach(approvals.map((approval) => approval.state)),
    waitedMs: timeWaited(waits),
    ...troubleIn(waits, new Set(forced.map(finalizerKey))),
    gaps,
  };
}

export function countEach(names: string[]): Counts {
  const groups = Map.groupBy(names, (name) => name);
  return Object.fromEntries([...groups].map(([name, all]) => [name, all.length]));
}

function sample(sentences: string[]): Sampled {
  const first = sentences.slice(0, MOST_SAMPLED).map((sentence) => shorten(sentence, 400));
  return { count: sentences.length, first };
}

const finalizerKey = ({ uid, finalizer }: { uid: string; finalizer?: string }) =>
  `${uid} ${finalizer ?? ''}`;

function describeForced({ finalizer, approvedBy, ...object }: Work['forced'][number]): string {
  const what = finalizer ? `${finalizer} on ${describe(object)}` : describe(object);
  return approvedBy ? `${what}, approved by ${approvedBy}` : what;
}

/** A finalizer caused trouble if a person was asked to force it, whatever the answer was. */
function troubleIn(waits: Wait[], forced: Set<string>) {
  const stuck = waits
    .filter(({ approval }) => approval.kind === 'force-finalizer')
    .flatMap((wait) =>
      wait.approval.targets
        // One that was only expected to stick may never have.
        .filter((target) => !target.waiting || forced.has(finalizerKey(target)))
        .map((target) => ({
          wait,
          uid: target.uid,
          finalizer: target.finalizer ?? UNKNOWN,
          controller: wait.approval.diagnosis?.controller ?? UNKNOWN,
        })),
    );
  const trouble = (name: string, all: typeof stuck): Trouble => ({
    name,
    objects: new Set(all.map(({ uid }) => uid)).size,
    forced: new Set(all.map(finalizerKey)).intersection(forced).size,
    waitedMs: timeWaited([...new Set(all.map(({ wait }) => wait))]),
  });
  const identified = (all: typeof stuck) => all.filter(({ controller }) => controller !== UNKNOWN);
  return {
    finalizers: [...Map.groupBy(stuck, ({ finalizer }) => finalizer)].map(([name, all]) => ({
      ...trouble(name, all),
      controllers: [...new Set(identified(all).map(({ controller }) => controller))],
    })),
    controllers: [...Map.groupBy(identified(stuck), ({ controller }) => controller)].map(
      ([name, all]) => trouble(name, all),
    ),
  };
}
