import { toApproval } from '../approval.ts';
import { hookResults } from '../hooks/receipt.ts';
import type { NotFound, Refusal, StepProgress } from '../plan.ts';
import type { Receipt } from '../receipt.ts';
import { describe, explained, type Explained } from '../resource.ts';
import type { EndState } from '../run-state.ts';
import type { TeardownRequest } from '../run.ts';
import { listOf } from '../text.ts';
import type { Asked } from './approvals.ts';
import type { Ledger } from './ledger.ts';

/** What the latest listing found that the journal does not hold. */
export interface ObservedSummary {
  cluster: Receipt['cluster'];
  kept: Explained[];
  /** Absent in what 0.1.0 stored. */
  notKept?: Explained[];
  recreated: Explained[];
  notChecked: string[];
  refusals: Refusal[];
}

export interface Ending {
  state: EndState;
  message: string;
}

export interface ReceiptSources {
  request: TeardownRequest;
  ending: Ending;
  endedAt: string;
  cancelledBy?: string;
  notFound?: NotFound;
  ledger: Ledger;
  findings: ObservedSummary;
  steps: StepProgress;
  approvals: Asked[];
  /** For each temporary edit, by its id, what became of it. */
  undone: Map<string, string>;
}

export function buildReceipt(sources: ReceiptSources): Receipt {
  const { request, ending, endedAt, cancelledBy, ledger, findings, approvals } = sources;
  const { tagged } = ledger;
  const askedOf = (id?: string) => approvals.find(({ status }) => status.id === id);
  const applied = ledger.applied();
  const ours = removedByUnwind(ledger);
  const hooks = hookResults(ledger.hooks, sources.steps);
  const approvalIds = [...applied.map(({ act }) => act), ...hooks].map((it) => it.approvalId);
  const used = [...new Set(approvalIds)].flatMap((id) => askedOf(id) ?? []);
  return {
    id: request.id,
    name: request.spec.name,
    ...ending,
    message: [ending.message, ...notKeptSentence(findings)].join(' '),
    notFound: sources.notFound,
    spec: request.spec,
    requestedBy: request.requestedBy,
    requestedAt: request.requestedAt,
    cancelledBy,
    endedAt,
    cluster: findings.cluster,
    deleted: [...ledger.seen.values()]
      .filter(({ uid }) => ledger.gone.has(uid))
      .map((resource) => ({ ...resource, by: ours.has(resource.uid) ? 'unwind' : 'controller' })),
    kept: [...findings.kept, ...(tagged?.kept ?? [])],
    notKept: findings.notKept ?? [],
    forced: applied
      .filter(({ act }) => act.type === 'force' || act.finalizer)
      .map(({ act: { target, finalizer, approvalId = '' } }) => ({
        ...target,
        finalizer,
        approvalId,
        approvedBy: askedOf(approvalId)?.status.decision?.by ?? '',
      })),
    changed: ledger.applied('edit').map(({ act: { id, target, change, approvalId } }) => ({
      ...target,
      change: [change, sources.undone.get(id)].filter(Boolean).join(' '),
      approvalId,
    })),
    hooks: hooks.length > 0 ? hooks : undefined,
    leftBehind:
      ending.state === 'completed'
        ? []
        : [...leftBehind(sources), ...findings.recreated, ...(tagged?.left ?? [])],
    taggedGone: tagged?.gone,
    leaks: [...new Set(used.flatMap(({ question }) => question.leaks))],
    notChecked: [...findings.notChecked, ...(tagged?.notChecked ?? [])],
    refusals: findings.refusals,
    approvals: approvals.map(({ question, status }) => toApproval(question, status)),
  };
}

/** A deleted cluster is known to take its objects with it, so those need no warning. */
function notKeptSentence({ notKept = [], cluster }: ObservedSummary): string[] {
  const names = notKept
    .filter(({ system }) => !cluster.gone || system !== 'kubernetes')
    .map(describe);
  if (names.length === 0) return [];
  return [
    `${listOf(names)} ${names.length === 1 ? 'was to be kept, but has' : 'were to be kept, but have'} gone or will go.`,
  ];
}

/** The targets of Unwind's own deletions, and whatever went in the same request. */
export function removedByUnwind(ledger: Ledger): Set<string> {
  const targets = new Set(
    ledger.applied().flatMap(({ act }) => (act.type === 'edit' ? [] : act.target.uid)),
  );
  const along = [...ledger.findings.values()].flatMap(({ resource, contents = [], after }) => {
    if (targets.has(resource.uid)) return contents;
    // An ownership record goes in one batch with its record, unless it describes several.
    const [only, ...others] = resource.kind === 'DnsOwnershipRecord' ? after : [];
    return only && others.length === 0 && targets.has(only.uid) ? [resource] : [];
  });
  return new Set([...targets, ...ledger.removedInBulk, ...along.map(({ uid }) => uid)]);
}

function leftBehind({ ledger, findings, steps, ending }: ReceiptSources): Explained[] {
  const kept = new Set(findings.kept.map(({ uid }) => uid));
  const stuck = new Map(
    steps
      .filter(
        ({ state }) => state === 'blocked' || (state !== 'done' && ending.state === 'incomplete'),
      )
      .map(({ target, note }) => [target.uid, note]),
  );
  for (const { target, reason } of findings.refusals) if (target) stuck.set(target.uid, reason);
  const fallback = `The teardown ended as ${ending.state} before it was seen to be gone.`;
  const left = [...ledger.seen.values()].filter(
    ({ uid }) => !ledger.gone.has(uid) && !kept.has(uid),
  );
  // Whatever has a cause of its own comes first.
  return [
    ...left.filter(({ uid }) => stuck.has(uid)),
    ...left.filter(({ uid }) => !stuck.has(uid)),
  ].map((resource) => explained(resource, stuck.get(resource.uid) ?? fallback));
}
