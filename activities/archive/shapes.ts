// What each format's readers rely on, and no more: a later release may add fields and values, and a
// run must not fail because it quoted something odd. A document is only checked, never rewritten.
import { z } from 'zod';
import { END_STATES } from '../../model/run-state.ts';

const text = z.string();
const texts = z.array(text);
const secret = text.min(1);
const time = text.refine((value) => !Number.isNaN(Date.parse(value)));
const resource = z.object({ kind: text, name: text, uid: text });
const resources = z.array(resource);
const candidates = z.array(z.object({ name: text, identity: text, expiresAt: text }));
const reasons = z.array(z.object({ reason: text }));
const cluster = z.union([text, z.object({ account: text, name: text })]);
const spec = z.object({
  name: text,
  cluster,
  namespaces: texts.optional(),
  finalizerTimeout: text,
});
const steps = z.array(
  z.object({ id: text, phase: text, target: resource, after: z.array(z.object({ step: text })) }),
);
const question = z.object({
  id: text,
  kind: text,
  cause: text,
  reason: text,
  targets: resources,
  leaks: texts,
  askedAt: text,
});
const environments = z.array(z.object({ name: text, cluster: text, kind: text }));
const requested = { id: text, requestedBy: text, requestedAt: text };
const counts = z.record(text, z.number());
const sampled = z.object({ count: z.number(), first: texts });
const troubles = z.array(
  z.object({ name: text, objects: z.number(), forced: z.number(), waitedMs: z.number() }),
);

export const SHAPES: Record<string, z.ZodType> = {
  'controller-identity': z.object({ uid: text, values: z.record(text, text), serviceUids: texts }),
  'last-seen-cluster': z.object({ uid: text }),
  request: z.discriminatedUnion('kind', [
    z.object({ ...requested, kind: z.literal('teardown'), spec }),
    z.object({
      ...requested,
      kind: z.literal('hold'),
      spec: z.object({ controller: text, cluster }),
    }),
    z.object({ ...requested, kind: z.literal('restore'), spec, teardownId: text }),
  ]),
  plan: z.object({ id: text, spec, steps, kept: resources, refusals: reasons, notChecked: texts }),
  pins: z.object({
    scope: z.object({
      namespaces: z.array(z.object({ name: text })),
      objects: z.array(z.object({ key: text })),
    }),
    cluster: z.object({ uid: text }).optional(),
    managed: z.object({ cloudId: text }).optional(),
    hooks: z.array(z.object({ name: text, when: text })).optional(),
  }),
  'unfinished-hooks': texts,
  listed: resources,
  orphans: z.object({
    items: resources,
    plans: z.array(z.object({ planId: text })),
    notChecked: texts,
  }),
  stuck: z.object({ namespaces: z.array(z.object({ name: text, uid: text })), notChecked: texts }),
  environments,
  terminating: z.object({ name: text, since: time, volumes: z.array(z.object({ uid: text })) }),
  identities: z.object({ findings: z.array(z.object({ resource })), resources }),
  volume: z.object({ uid: text, decision: text, handle: text }),
  denials: z.array(
    z.object({ runId: text, kind: text, cause: text, by: text, at: time, reason: text }),
  ),
  declined: z.object({ how: text, at: time }),
  steps,
  question,
  'journal-entry': z
    .object({
      seen: resources,
      gone: texts,
      saved: texts,
      savedVersions: texts,
      snapshotParts: texts,
      spared: resources,
      marked: resources,
      caveats: texts,
      noticed: texts,
      passed: texts,
      undone: texts,
      undoNotes: z.record(text, text),
      findings: z.array(z.object({ resource })),
      volumes: z.array(z.object({ uid: text })),
      tagged: z.object({ left: resources, kept: resources, gone: resources, notChecked: texts }),
      acts: z.array(z.object({ id: text, type: text, target: resource })),
      results: z.array(z.object({ id: text, outcome: text })),
      hooks: z.array(
        z.object({ target: resource, state: text, attempts: z.number(), failures: z.number() }),
      ),
    })
    .partial()
    .extend({ at: z.number() }),
  findings: z.object({
    cluster: z.object({ name: text }),
    kept: resources,
    strangers: resources,
    notChecked: texts,
    refusals: reasons,
  }),
  cancellation: z.object({ by: text }),
  result: z.object({
    status: z.object({
      id: text,
      state: z.enum(END_STATES),
      message: text,
      progress: z.array(z.object({ title: text })),
      approvals: z.array(z.object({ id: text, state: text })),
      refusals: reasons,
    }),
    events: z.array(z.object({ seq: z.number(), message: text })),
  }),
  receipt: z.object({
    ...requested,
    state: z.enum(END_STATES),
    message: text,
    cluster: z.object({ name: text }),
    deleted: resources,
    kept: resources,
    forced: resources,
    changed: resources,
    leftBehind: resources,
    leaks: texts,
    notChecked: texts,
    refusals: reasons,
    approvals: z.array(question),
  }),
  'restore-report': z.object({
    restored: resources,
    skipped: resources,
    failed: resources,
    cannotRestore: resources,
  }),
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
  sweep: z.object({
    ...requested,
    workflowId: text,
    state: text,
    message: text,
    dryRun: z.boolean(),
    expired: environments,
    skipped: environments,
  }),
  'sweep-findings': z.object({
    expired: candidates,
    skipped: environments,
    expiring: candidates,
  }),
  'sweep-warnings': candidates,
  waiting: z.object({
    workflowId: text,
    cluster,
    conditions: z.array(
      z.object({
        kind: z.object({ type: text, apiVersion: text, plural: text }),
        key: text,
        seen: text,
      }),
    ),
  }),
  warned: text,
  summaries: z.array(
    z.object({
      id: text,
      subject: z.object({ name: text, cluster, namespaces: texts.optional() }).optional(),
      requestedAt: time,
      state: text,
      removed: counts,
      cleanedUp: counts,
      leftBehind: z.number(),
      forced: sampled,
      leaks: sampled,
      approvals: counts,
      waitedMs: z.number(),
      finalizers: troubles,
      controllers: troubles,
      gaps: texts,
    }),
  ),
  'teardown-pull-requests': z.object({ urls: texts }),
  'pull-request-status': z.object({
    teardownId: text,
    name: text,
    cluster: text,
    state: z.enum(['running', 'awaiting-approval', ...END_STATES]),
    pending: texts.optional(),
  }),
  'pull-request-comment': z.object({ nonce: text, id: z.number().optional() }),
  'signing-key': secret,
  'cookie-key': secret,
  'local-token': secret,
};
