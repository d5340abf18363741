// What the API server's answer to a dry run means, and where a dry run is not safe to send.
import type { Inventory } from './inventory.ts';
import { API_SERVICE } from './kinds.ts';
import { field, type KubeObject } from './object.ts';
import { readWebhookError } from './webhooks.ts';

/** A delete, or an update that removes the finalizer. An update without one changes nothing. */
export interface DryRun {
  object: KubeObject;
  operation: 'DELETE' | 'UPDATE';
  finalizer?: string;
}

export interface DryRunAnswer {
  /**
   * `rejected`: admission or validation said no. `forbidden`: these credentials may not ask.
   * `stale`: the object has changed or gone. `unsupported`: a webhook takes no dry runs.
   * `failed`: a fault that may pass.
   */
  outcome:
    'accepted' | 'rejected' | 'forbidden' | 'dead-webhook' | 'stale' | 'unsupported' | 'failed';
  message: string;
}

export type DryRunResult = DryRun & DryRunAnswer;

/** A webhook chooses its own status code, so the wording counts for more than the code. */
export function outcomeOfError(status: number, message: string): DryRunAnswer['outcome'] {
  const webhook = readWebhookError(message)?.outcome;
  if (webhook === 'denied' || /denied request/.test(message)) return 'rejected';
  if (webhook === 'unreachable') return 'dead-webhook';
  if (/does not support dry run/.test(message)) return 'unsupported';
  if (status === 403) return /User ".*" cannot /.test(message) ? 'forbidden' : 'rejected';
  // A JSON Patch whose test fails is a bare 422.
  if (status === 422) return /is invalid/.test(message) ? 'rejected' : 'stale';
  if (status === 404 || status === 409) return 'stale';
  return status === 400 || status === 405 ? 'rejected' : 'failed';
}

/** Crossplane's webhook records even a dry-run delete, and its Usage may later replay it for real. */
export function isInUseByCrossplane({ labels }: KubeObject): boolean {
  return labels['crossplane.io/in-use'] === 'true';
}

/** An aggregated API server is free to ignore `dryRun`, and would then do the write. */
export function isSafeToSend({ object, operation }: DryRun, inventory: Inventory): boolean {
  const name = object.apiVersion.split('/').reverse().join('.');
  const api = inventory.find(API_SERVICE, undefined, name);
  const aggregated = !!api && !!field(api, 'spec.service');
  return !aggregated && !(operation === 'DELETE' && isInUseByCrossplane(object));
}

/** Why the API server would not let this write through, as a dry run has shown. */
export function rejectionOf(
  { uid }: KubeObject,
  inventory: Inventory,
  finalizer?: string,
): DryRunResult | undefined {
  return inventory.dryRuns.find(
    (result) =>
      result.object.uid === uid &&
      (result.outcome === 'rejected' || result.outcome === 'dead-webhook') &&
      (!finalizer || result.finalizer === finalizer),
  );
}
