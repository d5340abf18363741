import { hash } from 'node:crypto';
import pLimit from 'p-limit';
import type { EnvironmentExpiry } from '../../model/sweep/candidate.ts';
import type { Announcing } from '../../workflows/activities.ts';
import type { ActivityContext } from '../dependencies.ts';
import { deliveriesOf } from '../notify/sinks.ts';
import { warnedDoc, warningsDoc } from './documents.ts';

/** One notice for the expiries that no earlier sweep has warned of. An extension makes a new expiry. */
export async function warnOfExpiries(
  { archive, config }: ActivityContext,
  sweepId: string,
  expiring: EnvironmentExpiry[],
): Promise<Announcing> {
  const announcing = deliveriesOf(config, [{ type: 'environments.expiring', id: sweepId }]);
  if (!announcing.deliveries) return {};
  const warners = await pLimit(16).map(expiring, ({ identity, expiresAt }) => {
    const digest = hash('sha256', `${identity} ${expiresAt}`);
    return archive.skippingDamaged().writeOnce(warnedDoc(digest.slice(0, 32)), sweepId);
  });
  const fresh = expiring.filter((_, index) => warners[index] === sweepId);
  if (fresh.length === 0) return {};
  await archive.write(warningsDoc(sweepId), fresh);
  return announcing;
}
