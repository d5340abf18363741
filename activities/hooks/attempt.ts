import { placeholdersOf } from '../../model/hooks/choose.ts';
import type { Hook } from '../../model/hooks/hook.ts';
import type { TeardownRequest } from '../../model/run.ts';
import { specFor } from '../../model/stuck/group.ts';
import type { ActivityContext } from '../dependencies.ts';
import type { ObservedState } from '../teardown/observe.ts';

/** One try at a hook. */
export interface Attempt {
  context: ActivityContext;
  request: TeardownRequest;
  seen: ObservedState;
  hook: Hook;
  /** Aborted at the hook's timeout, on a cancellation, and when the worker stops. */
  signal: AbortSignal;
  /** What earlier attempts remembered. */
  memo: Record<string, string>;
  /** The last attempt has no result, so what it started may still be running. */
  interrupted: boolean;
  /** Adds to the memo, in the journal. */
  remember(memo: Record<string, string>): Promise<void>;
}

/** What a command or a Job is told about its teardown. */
export function teardownVariables({ context, request, hook }: Attempt): Record<string, string> {
  const { name, cluster } = placeholdersOf(context.config, specFor(request.spec, hook.environment));
  return { UNWIND_ENVIRONMENT: name, UNWIND_CLUSTER: cluster, UNWIND_TEARDOWN_ID: request.id };
}

/** It returns once the hook has succeeded. Before it throws, it stops whatever it started. */
export type Runner = (attempt: Attempt) => Promise<void>;
