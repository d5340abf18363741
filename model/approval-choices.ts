// What each answer to an approval does, in the words that the CLI, Slack and the page all use.
// It imports no schema, so that the page can load it.
import type { ApprovalKind } from './approval-kinds.ts';

/** Whole sentences, which hold none of a tenant's text. */
export interface Choices {
  approve: string;
  deny: string;
  byHand: string;
}

export const CHOICE_LABELS: Choices = {
  approve: 'Approving',
  deny: 'Denying',
  byHand: 'Fixing it by hand',
};

export const HOLD_CAUSE = 'hold:';
export const CASCADE_CAUSE = 'cascade:';

const REST_GOES_ON =
  'The teardown removes whatever does not have to wait for that, and ends incomplete. Nothing already deleted comes back.';
const ALL_STOPS =
  'Nothing more is deleted, and the teardown ends incomplete. Nothing already deleted comes back.';
const NOTICES = 'The teardown notices, withdraws this approval and goes on.';
const NOTICES_LATER =
  'The teardown withdraws this approval at its next check, and goes on. Repeat `unwind down` to make it check now.';

const BY_KIND: Record<ApprovalKind, Choices> = {
  'force-finalizer': {
    approve:
      'Unwind removes this one finalizer from each target, so Kubernetes can delete it. The controller never cleans up after it, and anything listed as a leak stays behind.',
    deny: `The finalizer stays, and so does each target. ${REST_GOES_ON} An offer to start the controller stays open until that is decided too.`,
    byHand: `Repair or reinstall the controller, so that it cleans up and removes the finalizer. ${NOTICES}`,
  },
  'start-controller': {
    approve:
      'Unwind runs one replica of the controller until it has cleaned up, then scales it back to zero. Nothing is forced. While it runs, it also acts on everything else that it serves.',
    deny: 'Unwind does not start the controller. The approval to force its finalizer stays open, unless that was denied too, in which case the teardown ends incomplete.',
    byHand: `Scale the controller up yourself. ${NOTICES} Unwind does not scale it back.`,
  },
  'force-delete': {
    approve:
      'Unwind deletes each pod with no grace period, without word from its node. Its containers may go on running there.',
    deny: `The pods stay, with their claims and their namespace. ${REST_GOES_ON}`,
    byHand: `Bring the node back, or delete the Node if its machine is gone. ${NOTICES}`,
  },
  'remove-blocker': {
    approve:
      'Unwind changes or deletes each target as described, although it is outside the environment. That can affect others in the cluster.',
    deny: `The targets are left as they are, and what they block stays. ${REST_GOES_ON}`,
    byHand: `Repair or remove each target yourself. ${NOTICES}`,
  },
  'assume-cluster-gone': {
    approve:
      "Unwind counts everything in the cluster as gone, and deletes the environment's load balancers and DNS records. If the cluster still exists, the environment stays in it without them.",
    deny: ALL_STOPS,
    byHand: `Make the cluster answer Unwind again. ${NOTICES_LATER}`,
  },
  'lift-protection': {
    approve: 'Unwind switches off the deletion protection of each target, and then deletes it.',
    deny: `The targets stay, still protected. ${REST_GOES_ON}`,
    byHand: `Switch the protection off yourself, and Unwind deletes the target without asking again. ${NOTICES_LATER}`,
  },
  'delete-unproven': {
    approve:
      'Unwind deletes each target on your word, since it cannot prove that this is safe. A restore cannot bring back a load balancer or a disk.',
    deny: `The targets stay. ${REST_GOES_ON}`,
    byHand: `Delete the targets yourself, or remove the cause that the reason names. ${NOTICES_LATER}`,
  },
  'delete-shared': {
    approve:
      'The teardown goes on and deletes the targets, although something outside the environment uses them or would go with them.',
    deny: ALL_STOPS,
    byHand: `Move or remove whatever outside the environment depends on the targets. ${NOTICES_LATER}`,
  },
  'delete-new': {
    approve: 'The teardown goes on, and also deletes what was deployed after it began.',
    deny: ALL_STOPS,
    byHand: `Delete what is new yourself. ${NOTICES} To keep the environment, deny instead.`,
  },
  'skip-hook': {
    approve:
      'The teardown goes on without the hook. Whatever the hook would have cleaned up stays behind, and the receipt says so.',
    deny: `The hook is not run again, and the steps after it never start. ${REST_GOES_ON}`,
    byHand:
      'This teardown does not try a failed hook again. Deny, fix the cause and repeat `unwind down`, or do the work of the hook yourself and approve.',
  },
};

/** Two other questions are of the kind force-finalizer, although nothing is stuck. */
const BY_CAUSE: Record<string, Choices> = {
  [HOLD_CAUSE]: {
    approve:
      'Unwind stops the controller and lifts its finalizers from the targets. It puts both back when the hold is released or its time is up.',
    deny: 'Nothing is changed, and the hold ends incomplete.',
    byHand:
      'Nothing is broken, so there is nothing to fix. `unwind release` withdraws the request.',
  },
  [CASCADE_CAUSE]: {
    approve:
      'Unwind removes the finalizer and deletes the Application alone. Argo CD deletes nothing with it, and what it deployed outside the environment stays, unmanaged.',
    deny: `The Application stays. ${REST_GOES_ON}`,
    byHand: `Take what must stay out of the Application, or remove its finalizer yourself. ${NOTICES_LATER}`,
  },
};

/** What approving, denying and fixing it by hand will each do. */
export function choicesOf({ kind, cause = '' }: { kind: ApprovalKind; cause?: string }): Choices {
  const special = Object.entries(BY_CAUSE).find(([prefix]) => cause.startsWith(prefix));
  return (kind === 'force-finalizer' && special?.[1]) || BY_KIND[kind];
}
