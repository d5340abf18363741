import { GUARDED_TYPES, PLANNING_GRACE_SECONDS } from '../../model/guard/exemptions.ts';
import { outcomeOfError, type DryRun, type DryRunResult } from '../../model/kubernetes/dry-runs.ts';
import { withoutFinalizers } from '../../model/kubernetes/patch.ts';
import { KubeError, type KubeApi } from './api.ts';
import { METADATA, objectPath } from './paths.ts';

/** Takes the write through authorisation, admission and validation. Nothing is stored. */
export async function dryRun(api: KubeApi, write: DryRun): Promise<DryRunResult> {
  const { object, operation, finalizer } = write;
  const { uid } = object;
  const pastGuard = GUARDED_TYPES.includes(object.type) ? PLANNING_GRACE_SECONDS : undefined;
  // A delete that has a body ignores its query, so `dryRun` must be in the body too.
  const options = {
    dryRun: ['All'],
    preconditions: { uid },
    // A second delete skips admission, unless it cuts the grace period short.
    gracePeriodSeconds: object.deletedAt ? 0 : pastGuard,
  };
  const call =
    operation === 'DELETE'
      ? { method: 'DELETE' as const, body: options }
      : {
          method: 'PATCH' as const,
          body: [
            { op: 'test', path: '/metadata/uid', value: uid },
            ...withoutFinalizers(object, finalizer ? [finalizer] : []),
          ],
        };
  try {
    await api.call(objectPath(object), { ...call, accept: METADATA, query: { dryRun: 'All' } });
    return { ...write, outcome: 'accepted', message: '' };
  } catch (error) {
    if (!(error instanceof KubeError)) throw error;
    const { status, message } = error;
    return { ...write, outcome: outcomeOfError(status, message), message };
  }
}
