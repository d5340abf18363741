// Long-running operations, followed through memos so that any worker can take one over.
import { setTimeout as sleep } from 'node:timers/promises';
import type { CloudFinding } from '../../../model/cloud/findings.ts';
import { Refused } from '../../../model/errors.ts';
import { describe } from '../../../model/resource.ts';
import type { WriteOutcome } from '../resource-type.ts';
import type { Google } from './api.ts';
import type { Service } from './connection.ts';
import { GoogleError, isNotFound, isPassing, outcomeOf } from './errors.ts';

/** Compute's and GKE's alike. `DONE` says only that it has ended. */
export interface Operation {
  name?: string;
  status?: string;
  error?: object;
  httpErrorStatusCode?: number;
}

/** Memos are merged, so an empty value is how one is taken back. */
const FORGET = { operation: '' };

export function removing({ resource }: CloudFinding): string {
  return `Google Cloud is removing ${describe(resource)}.`;
}

/** An operation lives in the zone, region or location of what it acts on. */
function operationPath(target: string, { name }: Operation): string {
  if (!name) throw new Error(`Google named no operation for its work on ${target}`);
  return [...target.split('/').slice(0, -2), 'operations', name].join('/');
}

function failureOf(what: string, operation: Operation): GoogleError | undefined {
  const { error = {}, httpErrorStatusCode = 500 } = operation;
  if (Object.keys(error).length === 0) return undefined;
  return new GoogleError(what, httpErrorStatusCode, operation);
}

/** For a write that is no part of a teardown, and so has no memo. */
export async function waitFor(
  google: Google,
  service: Service,
  target: string,
  started: Operation,
  what: string,
): Promise<void> {
  let operation = started;
  for (let pauseMs = 100; operation.status !== 'DONE'; pauseMs = Math.min(2 * pauseMs, 2000)) {
    await sleep(pauseMs, undefined, { signal: google.signal });
    operation = await google.send<Operation>('GET', service, operationPath(target, started));
  }
  const failure = failureOf(what, operation);
  if (failure) throw failure;
}

/** Sends a write to the finding's `cloudId`. It is never `done` on Google's promise alone. */
export async function begin(
  finding: CloudFinding,
  write: () => Promise<Operation>,
): Promise<WriteOutcome> {
  try {
    const operation = operationPath(finding.resource.cloudId ?? '', await write());
    return { waiting: removing(finding), memo: { operation } };
  } catch (error) {
    return isNotFound(error) ? 'done' : outcomeOf(error);
  }
}

/**
 * Asks after the operation in the finding's memo. `remains` reads whether its target is still
 * there, since a success counts only if it took effect.
 */
export async function follow(
  google: Google,
  service: Service,
  finding: CloudFinding,
  remains: () => Promise<boolean>,
): Promise<WriteOutcome> {
  const what = `Removing ${describe(finding.resource)}`;
  const operation = await google.get<Operation>(service, finding.memo?.operation ?? '');
  if (operation && operation.status !== 'DONE') return { waiting: removing(finding) };
  if (!(await remains())) return 'done';
  if (!operation) return { waiting: `${what}: Google Cloud lost track of it.`, memo: FORGET };
  const failure = failureOf(what, operation);
  if (!failure) throw new Refused(`${what} succeeded, says Google Cloud, but it is still there.`);
  // A cluster's failed deletion is for a person to look at, whatever its reason.
  const { message } = failure;
  if (service === 'compute' && isPassing(failure)) {
    return { waiting: message, memo: FORGET };
  }
  throw new Refused(message, { cause: failure });
}
