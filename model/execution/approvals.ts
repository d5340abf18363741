import type { ApprovalKind, ApprovalStatus, ApprovalTarget, Question } from '../approval.ts';
import { nameKey } from '../kubernetes/object.ts';
import { describe } from '../resource.ts';
import { listOf, shorten } from '../text.ts';

/** A question that the present state calls for. */
export type Ask = Omit<Question, 'id' | 'askedAt'>;

export interface Asked {
  question: Question;
  status: ApprovalStatus;
}

export const CLUSTER_GONE_CAUSE = 'cluster-unreachable';

function targetKey(
  kind: ApprovalKind,
  { uid, finalizer, change }: Pick<ApprovalTarget, 'uid' | 'finalizer' | 'change'>,
): string {
  return JSON.stringify([kind, uid, finalizer, change]);
}

/** A run's approvals. Every decision in it has had its signature checked. */
export class Approvals {
  readonly all: Asked[];
  readonly #covering = new Map<string, Asked>();

  constructor(all: Asked[] = []) {
    this.all = all;
    // Later ones win, so a denial outranks an approval, and either outranks an open question.
    for (const state of ['pending', 'approved', 'denied']) {
      for (const asked of all.filter(({ status }) => status.state === state)) {
        const { kind, targets } = asked.question;
        for (const target of targets) this.#covering.set(targetKey(kind, target), asked);
      }
    }
  }

  covering(
    kind: ApprovalKind,
    target: Pick<ApprovalTarget, 'uid' | 'finalizer' | 'change'>,
  ): Asked | undefined {
    return this.#covering.get(targetKey(kind, target));
  }

  /**
   * Compares the open questions with those now called for. One stands for as long as it still
   * says all that its reader needs to know; otherwise it is void, and is asked afresh.
   */
  reconcile(asks: Ask[]): {
    fresh: Ask[];
    voided: { id: string; reason: string }[];
    stillOpen: Question[];
  } {
    const fresh = new Set(asks);
    const voided = [];
    const stillOpen = [];
    for (const { question, status } of this.all) {
      if (status.state !== 'pending') continue;
      const ask = [...fresh].find(
        ({ kind, cause }) => kind === question.kind && cause === question.cause,
      );
      const reason = ask
        ? whyOutdated(question, ask)
        : 'It is no longer needed, or its cause has changed.';
      if (reason) voided.push({ id: question.id, reason });
      else if (ask && fresh.delete(ask)) stillOpen.push(question);
    }
    return { fresh: [...fresh], voided, stillOpen };
  }
}

function whyOutdated(question: Question, ask: Ask): string | undefined {
  const known = new Set(question.targets.map((target) => targetKey(question.kind, target)));
  const names = new Set(question.targets.map(nameKey));
  const added = ask.targets.find((target) => !known.has(targetKey(ask.kind, target)));
  if (added)
    return `${describe(added)} ${names.has(nameKey(added)) ? 'was replaced or changed' : 'now has the same cause'}.`;
  return ask.leaks.every((leak) => question.leaks.includes(leak))
    ? undefined
    : 'More would be left behind than it says.';
}

/** One line, for the workflow's history and Temporal's UI. */
export function summarise({ kind, targets }: Ask): string {
  const finalizer = kind === 'force-finalizer' ? targets[0]?.finalizer : undefined;
  const objects = listOf([...new Set(targets.map(describe))]);
  if (kind === 'start-controller') return shorten(`starting ${objects}`, 400);
  return shorten(finalizer ? `${finalizer} on ${objects}` : objects, 400);
}

export function decisionNote({ status: { id, decision } }: Asked): string {
  return `${decision?.by} denied approval ${id}${decision?.reason ? `: ${decision.reason}` : '.'}`;
}
