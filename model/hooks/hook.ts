import type { ChartRun } from '../helm/hooks.ts';
import type { Resource } from '../resource.ts';
import type { ConfiguredRun } from './configured.ts';

/** What a hook does. It is never stored or shown, so it may hold secrets. */
export type HookRun = ConfiguredRun | ChartRun;

/** Something that a teardown runs, rather than deletes. */
export interface Hook {
  /** From `hookTarget`. */
  target: Resource;
  /** `before`, `drained` or `after`, or the event of a Helm hook. */
  when: string;
  /** What it does, for the plan. */
  reason: string;
  retries: number;
  /** For each attempt. */
  timeoutMs: number;
  /** Why it cannot be run, or not safely. A person is then asked whether to go on without it. */
  cannotRun?: string;
  run?: HookRun;
  /** In a teardown that adopts several namespaces, the one that it runs for. */
  environment?: string;
}

/** How far a hook has got. The journal holds one for each change. */
export interface HookRecord {
  target: Resource;
  when: string;
  /** Outside the step that runs it, `running` means that its attempt was interrupted. */
  state: 'running' | 'succeeded' | 'failed' | 'skipped';
  attempts: number;
  /** An attempt that was interrupted is not a failure, and uses up no retry. */
  failures: number;
  startedAt?: string;
  endedAt?: string;
  /** Why it failed, or could not be run. */
  message?: string;
  /** The end of the last failed attempt's output, with secrets masked. */
  output?: string;
  /** The `skip-hook` approval. */
  approvalId?: string;
  /** What a later attempt must know, such as the UID of a Job. */
  memo?: Record<string, string>;
}

/** `id` must be the same at each listing, and differ between a teardown's hooks. */
export function hookTarget(kind: string, name: string, id: string, namespace?: string): Resource {
  return { system: 'hook', kind, name, uid: `hook:${id}`, namespace };
}

export function isFinished(record: HookRecord | undefined): boolean {
  return record?.state === 'succeeded' || record?.state === 'skipped';
}

/** An attempt failed. The message says how, in a sentence. */
export class HookFailure extends Error {
  readonly output?: string;
  constructor(message: string, output?: string) {
    super(message);
    this.output = output;
  }
}
