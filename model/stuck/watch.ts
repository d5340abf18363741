// The rules by which `watch` adopts a namespace, or leaves it alone.
import type { Config } from '../config/config.ts';
import type { KubeObject } from '../kubernetes/object.ts';
import { namespaceRefusal, settingsFor } from '../policy.ts';
import { protectionOn } from '../protection.ts';
import type { RunStatus } from '../run.ts';
import { matchesSelector, parseSelector } from '../selector.ts';

export interface TerminatingNamespace {
  name: string;
  uid: string;
  since: string;
}

/** A person's answer to a teardown that covered the namespace. */
export interface Declined {
  how: 'denied' | 'cancelled';
  at: string;
}

export function isWatched(
  { name, labels, annotations }: Pick<KubeObject, 'name' | 'labels' | 'annotations'>,
  config: Config,
  cluster: string,
): boolean {
  const selector = config.watch?.selector;
  return (
    matchesSelector(labels, { matchExpressions: selector ? parseSelector(selector) : [] }) &&
    !namespaceRefusal(name, config, settingsFor(config, cluster)) &&
    !protectionOn({ labels, annotations })
  );
}

export function howDeclined({ state, approvals }: RunStatus): Declined['how'] | undefined {
  if (state === 'completed') return undefined;
  if (approvals.some((approval) => approval.state === 'denied')) return 'denied';
  return state === 'cancelled' ? state : undefined;
}

/** Cancelling the teardown of a live namespace says nothing about a later deletion of it. */
export function stillHolds({ how, at }: Declined, { since }: TerminatingNamespace): boolean {
  return how === 'denied' || Date.parse(at) >= Date.parse(since);
}

/** An outage, a hold or a missing permission may pass. The last try is about seven hours in. */
const RETRY_MINUTES = [5, 20, 80, 320];

/** When to adopt a namespace again after this many teardowns, the last of which ended so. */
export function retryAt({ state, endedAt }: RunStatus, teardowns: number): number | undefined {
  const minutes = RETRY_MINUTES[teardowns - 1];
  if (!minutes || !endedAt || (state !== 'refused' && state !== 'failed')) return undefined;
  return Date.parse(endedAt) + minutes * 60_000;
}
