// Long-running operations, followed through memos so that any worker can take one over.
import type { CloudFinding } from '../../../model/cloud/findings.ts';
import { Refused } from '../../../model/errors.ts';
import { describe } from '../../../model/resource.ts';
import type { WriteOutcome } from '../resource-type.ts';
import type { Arm, Reply } from './arm.ts';
import { ArmError, isNotFound, isPassing, outcomeOf, type ErrorDetail } from './errors.ts';

const DEFAULT_RETRY_AFTER_S = 60;
/** Memos are merged, so an empty value is how one is taken back. */
const FORGET = { operation: '', pollAfter: '' };

export function removing({ resource }: CloudFinding): string {
  return `Azure is removing ${describe(resource)}.`;
}

function underWay(finding: CloudFinding, operation: string, { headers }: Reply): WriteOutcome {
  const asked = headers['retry-after'] ?? '';
  const seconds = /^\d+$/.test(asked) ? Math.min(Number(asked), 600) : DEFAULT_RETRY_AFTER_S;
  const pollAfter = new Date(Date.now() + seconds * 1000).toISOString();
  return { waiting: removing(finding), memo: { operation, pollAfter } };
}

/** Sends a write. It is never `done` on Azure's promise alone. */
export async function begin(
  finding: CloudFinding,
  write: () => Promise<Reply>,
): Promise<WriteOutcome> {
  try {
    const reply = await write();
    const operation = reply.headers['azure-asyncoperation'] ?? reply.headers.location;
    if (operation) return underWay(finding, operation, reply);
    return reply.status === 202 ? { waiting: removing(finding) } : 'done';
  } catch (error) {
    return isNotFound(error) ? 'done' : outcomeOf(error);
  }
}

/**
 * Asks after the operation in the finding's memo. `remains` reads whether its target is still
 * there and at rest, since a success counts only if it took effect.
 */
export async function follow(
  arm: Arm,
  finding: CloudFinding,
  remains: () => Promise<'gone' | 'changing' | 'there'>,
): Promise<WriteOutcome> {
  const { operation = '', pollAfter = '' } = finding.memo ?? {};
  if (Date.now() < Date.parse(pollAfter)) return { waiting: removing(finding) };
  const what = `Removing ${describe(finding.resource)}`;

  let failure: ArmError | undefined;
  try {
    const reply = await arm.send('get', operation);
    const body = reply.body as { status?: string; error?: ErrorDetail } | undefined;
    const status = body?.status ?? (reply.status === 202 ? 'InProgress' : 'Succeeded');
    if (!/^(succeeded|failed|canceled)$/i.test(status)) return underWay(finding, operation, reply);
    if (!/^succeeded$/i.test(status)) {
      failure = new ArmError(what, reply.status, body?.error ?? { code: status });
    }
  } catch (error) {
    if (!(error instanceof ArmError)) throw error;
    if (error.status === 404) return { waiting: `${what}: Azure lost track of it.`, memo: FORGET };
    // A Location link answers with the operation's own error. Any other is the poll's.
    if (![400, 409].includes(error.status)) throw error;
    failure = error;
  }

  const state = await remains();
  if (state === 'gone') return 'done';
  if (failure) {
    // A cluster's failed deletion is for a person to look at, whatever its inner codes say.
    const again =
      isPassing(failure) && !['Cluster', 'ResourceGroup'].includes(finding.resource.kind);
    if (again) return { waiting: failure.message, memo: FORGET };
    throw new Refused(failure.message, { cause: failure });
  }
  if (state === 'changing') return { waiting: removing(finding) };
  throw new Refused(`${what} succeeded, says Azure, but it is still there.`);
}
