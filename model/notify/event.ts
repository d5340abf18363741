// What a webhook receives. Receivers rely on these fields: only add to them.
import type { ApprovalKind, Denial } from '../approval.ts';
import type { Config } from '../config/config.ts';
import type { RunState } from '../run-state.ts';
import type { Spec } from '../spec.ts';
import type { EnvironmentName, Sweep } from '../sweep/sweep.ts';

interface RunData {
  /** The teardown's id, or the hold's. */
  teardownId: string;
  name: string;
  cluster: string;
  requestedBy: string;
  url: string;
}

interface Data {
  'approval.needed': RunData & {
    approvalId: string;
    kind: ApprovalKind;
    cause: string;
    summary: string;
    reason: string;
    leaks: string[];
    deniedBefore?: Denial;
    /** 0 the first time. */
    reminder: number;
  };
  'teardown.ended': RunData & { state: RunState; message: string; spec: Spec; sweepId?: string };
  'environments.expiring': {
    environments: (EnvironmentName & { expiresAt: string })[];
    url: string;
  };
  'sweep.ended': Sweep & { url: string };
}

export type Event = {
  [Type in keyof Data]: { version: 1; type: Type; timestamp: string; data: Data[Type] };
}[keyof Data];

export function linkTo(
  { publicUrl, listen }: Pick<Config, 'publicUrl' | 'listen'>,
  page: 'teardowns' | 'sweeps',
  id: string,
): string {
  const base = publicUrl ?? `http://${listen.replace(/^(0\.0\.0\.0|\[::\]):/, 'localhost:')}`;
  return `${base}/#/${page}/${id}`;
}
