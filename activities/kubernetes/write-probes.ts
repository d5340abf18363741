import { overdueWrites, webhookProbes } from '../../model/execution/probes.ts';
import { isSafeToSend, type DryRun } from '../../model/kubernetes/dry-runs.ts';
import type { Inventory } from '../../model/kubernetes/inventory.ts';
import { readWebhookError } from '../../model/kubernetes/webhooks.ts';
import type { Environment } from '../../model/planning/environment.ts';
import type { KubeApi } from './api.ts';
import { dryRun } from './dry-run.ts';

/**
 * Finds out, by dry runs, which webhooks are dead and which overdue writes are rejected, and records
 * that in the inventory. Returns the answer to a dry run that these credentials may not send.
 */
export function probeWrites(api: KubeApi, env: Environment): Promise<string | undefined> {
  return sendProbes(api, env.inventory, webhookProbes(env), overdueWrites(env));
}

export async function sendProbes(
  api: KubeApi,
  inventory: Inventory,
  ofWebhooks: DryRun[],
  ofOverdueWrites: DryRun[] = [],
): Promise<string | undefined> {
  const [samples, overdue] = await Promise.all([
    Promise.all(ofWebhooks.map((write) => dryRun(api, write))),
    Promise.all(ofOverdueWrites.map((write) => dryRun(api, write))),
  ]);
  inventory.dryRuns.push(...overdue);
  const results = [...samples, ...overdue];
  for (const { object, operation, message } of results) {
    const reply = readWebhookError(message);
    // A delete that is denied now may well be allowed in its turn.
    if (reply && (reply.outcome === 'unreachable' || operation === 'UPDATE'))
      inventory.webhookReplies.push({ ...reply, message, uid: object.uid });
  }
  return results.find(({ outcome }) => outcome === 'forbidden')?.message;
}

/** The same for the deletion of a namespace that nobody has asked to delete yet. */
export async function probeNamespace(api: KubeApi, env: Environment): Promise<string | undefined> {
  const [object] = env.namespaces;
  const write = object && { object, operation: 'DELETE' as const };
  if (!write || write.object.deletedAt || !isSafeToSend(write, env.inventory)) return undefined;
  const result = await dryRun(api, write);
  env.inventory.dryRuns.push(result);
  return result.outcome === 'forbidden' ? result.message : undefined;
}
