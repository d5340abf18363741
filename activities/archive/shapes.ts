// What each format's readers rely on. A document is only checked, so fields not named here are kept.
import { z } from 'zod';
import { Question } from '../../model/approval.ts';
import { OrphanReport } from '../../model/orphans.ts';
import { Plan, Refusal, StepProgress } from '../../model/plan.ts';
import { Receipt, RestoreReport } from '../../model/receipt.ts';
import { END_STATES } from '../../model/run-state.ts';
import { PhaseProgress, RunEvent } from '../../model/run.ts';
import { HoldSpec, Spec } from '../../model/spec.ts';
import { Sweep } from '../../model/sweep/sweep.ts';

const text = z.string();
const texts = z.array(text);
const secret = text.min(1);
const time = text.refine((value) => !Number.isNaN(Date.parse(value)));
const resource = z.object({ kind: text, name: text, uid: text });
const resources = z.array(resource);
const candidates = z.array(z.object({ name: text, identity: text, expiresAt: text }));
const requested = { id: text, requestedBy: text, requestedAt: text };

export const SHAPES: Record<string, z.ZodType> = {
  request: z.discriminatedUnion('kind', [
    z.object({ ...requested, kind: z.literal('teardown'), spec: Spec }),
    z.object({ ...requested, kind: z.literal('hold'), spec: HoldSpec }),
    z.object({ ...requested, kind: z.literal('restore'), spec: Spec, teardownId: text }),
  ]),
  plan: Plan,
  pins: z.object({
    scope: z.object({
      namespaces: z.array(z.object({ name: text })),
      objects: z.array(z.object({ key: text })),
    }),
    cluster: z.object({ uid: text }).optional(),
    managed: z.object({ cloudId: text }).optional(),
  }),
  listed: resources,
  orphans: OrphanReport,
  steps: StepProgress,
  question: Question,
  'journal-entry': z
    .object({
      seen: resources,
      gone: texts,
      saved: texts,
      savedVersions: texts,
      snapshotParts: texts,
      spared: resources,
      caveats: texts,
      noticed: texts,
      passed: texts,
      undone: texts,
      findings: z.array(z.object({ resource })),
      volumes: z.array(z.object({ uid: text })),
      acts: z.array(z.object({ id: text, type: text, target: resource })),
      results: z.array(z.object({ id: text, outcome: text })),
    })
    .partial()
    .extend({ at: z.number() }),
  findings: z.object({
    cluster: z.object({ name: text }),
    kept: resources,
    strangers: resources,
    notChecked: texts,
    refusals: z.array(Refusal),
  }),
  cancellation: z.object({ by: text }),
  result: z.object({
    status: z.object({
      id: text,
      state: z.enum(END_STATES),
      message: text,
      progress: z.array(PhaseProgress),
      approvals: z.array(z.object({ id: text, state: text })),
      refusals: z.array(Refusal),
    }),
    events: z.array(RunEvent),
  }),
  receipt: Receipt,
  'restore-report': RestoreReport,
  'snapshot-index': z.object({ takenAt: time, expiresAt: time }),
  'snapshot-part': z.object({
    objects: z.array(
      z.object({
        resource,
        manifest: z.object({ metadata: z.object({ name: text }) }).optional(),
        sealed: text.optional(),
      }),
    ),
    dnsRecords: z.array(z.object({ resource, values: texts })),
  }),
  claim: z.object({ what: text, runId: text, name: text }),
  sweep: Sweep.extend({ workflowId: text }),
  'sweep-findings': z.object({
    expired: candidates,
    skipped: Sweep.shape.skipped,
    expiring: candidates,
  }),
  'sweep-warnings': candidates,
  warned: text,
  'signing-key': secret,
  'cookie-key': secret,
  'local-token': secret,
};
