import { z } from 'zod';
import { clusterLabel } from './cluster-label.ts';
import { milliseconds } from './duration.ts';
import { messageOf } from './errors.ts';
import { Duration, NamespaceName, PlainName } from './fields.ts';
import { hasEqualityTerm, parseSelector } from './selector.ts';
import { namedNamespaces, reachesBeyondNames } from './spec-reach.ts';
import { MAX_ADOPTED } from './stuck/adoption-scope.ts';

export { clusterLabel, MAX_ADOPTED, namedNamespaces, reachesBeyondNames };

const MAX_NAMESPACES = 200;

export const ClusterRef = z.union(
  [
    PlainName,
    z.strictObject({
      account: PlainName,
      name: PlainName,
      resourceGroup: z.string().min(1).optional(),
    }),
  ],
  { error: "must be a configured cluster's name, or { account, name }" },
);
export type ClusterRef = z.infer<typeof ClusterRef>;

const Selector = z
  .string()
  .max(1000)
  .superRefine((text, context) => {
    try {
      if (text.trim() !== '') parseSelector(text);
      if (!hasEqualityTerm(text)) context.addIssue('needs at least one key=value term');
    } catch (error) {
      context.addIssue(messageOf(error));
    }
  });

/** What to tear down: a request body, or a YAML file. */
export const Spec = z
  .strictObject({
    name: PlainName,
    cluster: ClusterRef,
    namespaces: z.array(NamespaceName).max(MAX_ADOPTED).optional(),
    selector: Selector.optional(),
    finalizerTimeout: Duration.default('5m'),
    mode: z.enum(['delete', 'drain']).default('delete'),
    deleteCluster: z.boolean().default(false),
    confirm: z.string().max(200).optional(),
    planId: PlainName.optional(),
    helmHooks: z
      .boolean()
      .optional()
      .describe("Unless it is false, the Helm releases' delete hooks are run"),
    mustExist: z
      .boolean()
      .optional()
      .describe('End as refused, and run no hook, if nothing of the environment is found'),
    terminating: z
      .array(PlainName)
      .min(1)
      .max(MAX_ADOPTED)
      .optional()
      .describe("The namespaces' UIDs. Only their deletion, which must have begun, is finished"),
    orphans: z
      .boolean()
      .default(false)
      .describe('Remove, after approval, only the cloud resources whose owner no longer exists'),
  })
  .superRefine((spec, context) => {
    const problem = (field: string, message: string) =>
      context.addIssue({ code: 'custom', path: [field], message });
    const scopedOtherwise = reachesBeyondNames(spec);
    if (!scopedOtherwise && spec.namespaces?.length === 0) {
      problem('namespaces', 'is empty and there is no selector, so nothing is named');
    }
    if (!scopedOtherwise && !spec.namespaces && !NamespaceName.safeParse(spec.name).success) {
      problem('name', 'is not a valid namespace name, so namespaces or selector must be given');
    }
    const clusterName = typeof spec.cluster === 'string' ? spec.cluster : spec.cluster.name;
    if (spec.deleteCluster && spec.confirm !== clusterName) {
      problem('confirm', `must be the cluster's name, ${clusterName}, when deleteCluster is true`);
    }
    if (spec.deleteCluster && spec.mode === 'drain') {
      problem('mode', 'cannot be drain when deleteCluster is true');
    }
    if (!spec.terminating && (spec.namespaces?.length ?? 0) > MAX_NAMESPACES) {
      problem('namespaces', `must have at most ${MAX_NAMESPACES} items`);
    }
    if (spec.terminating && (scopedOtherwise || spec.mode === 'drain')) {
      problem('terminating', 'cannot be combined with selector, deleteCluster, orphans or a drain');
    }
    if (spec.orphans && (spec.deleteCluster || spec.selector || spec.namespaces)) {
      problem('orphans', 'cannot be combined with namespaces, selector or deleteCluster');
    }
  });
export type Spec = z.infer<typeof Spec>;

/** Whether two specs cover the same things in the same way. */
export function sameScope(a: Spec, b: Spec): boolean {
  const scope = (spec: Spec) =>
    JSON.stringify([
      spec.name,
      clusterLabel(spec.cluster),
      namedNamespaces(spec),
      spec.selector,
      spec.mode,
      spec.deleteCluster,
      spec.orphans,
      spec.terminating?.toSorted(),
    ]);
  return scope(a) === scope(b);
}

/** Whether two specs ask for the same teardown, however their defaults are spelled. */
export function sameSpec(a: Spec, b: Spec): boolean {
  const sameTimeout = milliseconds(a.finalizerTimeout) === milliseconds(b.finalizerTimeout);
  const sameHooks = (a.helmHooks ?? true) === (b.helmHooks ?? true);
  return sameScope(a, b) && sameTimeout && sameHooks && a.planId === b.planId;
}

/** Whether asking for this spec joins the running teardown, which may have adopted its namespace. */
export function joins(asked: Spec, running: Spec): boolean {
  const { terminating, finalizerTimeout, helmHooks, planId } = running;
  const adoption = { terminating, finalizerTimeout, helmHooks, planId: asked.planId ?? planId };
  return sameSpec(terminating && !asked.terminating ? { ...asked, ...adoption } : asked, running);
}

/** Whose finalizers to lift, and for how long. */
export const HoldSpec = z.strictObject({
  cluster: PlainName,
  controller: z.string().min(1).max(200).describe("A catalogue entry's name"),
  duration: Duration.default('1h').describe(
    'The hold releases itself this long after its approval',
  ),
});
export type HoldSpec = z.infer<typeof HoldSpec>;
