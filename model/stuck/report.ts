// Every Terminating namespace, and the causes that hold them.
import { z } from 'zod';
import { ApprovalKind, ApprovalTarget, Diagnosis } from '../approval.ts';

const Cause = z.object({
  cause: z
    .string()
    .describe("An approval's cause, or in-progress, rejected, waiting or spec-finalizer:NAME"),
  title: z.string(),
  kind: ApprovalKind.optional().describe('The approval that a teardown would ask for'),
  reason: z.string(),
  targets: z.array(ApprovalTarget),
  leaks: z.array(z.string()),
  diagnosis: Diagnosis.optional(),
});
export type StuckCause = z.infer<typeof Cause>;

const Namespace = z.object({
  name: z.string(),
  uid: z.string(),
  terminatingSince: z.string(),
  teardownId: z.string().optional().describe('The running teardown that covers it'),
  cannotAdopt: z.string().optional().describe("Why the caller's teardown of it would be refused"),
});
export type StuckNamespace = z.infer<typeof Namespace> & { causes: StuckCause[] };

/** What a worker, or the CLI, found in one cluster. */
export interface StuckInCluster {
  namespaces: StuckNamespace[];
  notChecked: string[];
}

export const StuckReport = z.object({
  causes: z
    .array(Cause.extend({ cluster: z.string(), namespaces: z.array(z.string()) }))
    .describe('The one that holds the most namespaces first. A namespace can have several'),
  namespaces: z
    .array(Namespace.extend({ cluster: z.string(), causes: z.array(z.string()) }))
    .describe('The oldest first'),
  unreachable: z
    .array(z.object({ cluster: z.string(), message: z.string() }))
    .describe('The clusters that could not be listed, whose namespaces are therefore missing'),
  notChecked: z.array(z.string()),
});
export type StuckReport = z.infer<typeof StuckReport>;

export interface StuckRequest {
  id: string;
  cluster: string;
}

export function toReport(
  clusters: Map<string, StuckInCluster>,
  unreachable: StuckReport['unreachable'] = [],
): StuckReport {
  const namespaces = [...clusters]
    .flatMap(([cluster, found]) => found.namespaces.map((each) => ({ cluster, ...each })))
    .sort(
      (a, b) =>
        a.terminatingSince.localeCompare(b.terminatingSince) || a.name.localeCompare(b.name),
    );
  const held = namespaces.flatMap(({ cluster, name, causes }) =>
    causes.map((cause) => ({ cluster, name, cause })),
  );
  // Each namespace can run its own copy of a controller, and the copies can differ in health.
  const groups = Map.groupBy(held, ({ cluster, cause }) =>
    JSON.stringify([cluster, cause.cause, cause.diagnosis?.status]),
  );
  const causes = [...groups.values()].flatMap((group) => {
    const [first] = group;
    if (!first) return [];
    const targets = group.flatMap(({ cause }) => cause.targets);
    const distinct = new Map(targets.map((each) => [`${each.uid} ${each.change}`, each]));
    return {
      cluster: first.cluster,
      ...first.cause,
      namespaces: [...new Set(group.map(({ name }) => name))],
      targets: [...distinct.values()],
      leaks: [...new Set(group.flatMap(({ cause }) => cause.leaks))],
    };
  });
  return {
    causes: causes.sort((a, b) => b.namespaces.length - a.namespaces.length),
    namespaces: namespaces.map((each) => ({
      ...each,
      causes: each.causes.map(({ cause }) => cause),
    })),
    unreachable,
    notChecked: [...clusters].flatMap(([cluster, { notChecked }]) =>
      notChecked.map((text) => (clusters.size > 1 ? `${cluster}: ${text}` : text)),
    ),
  };
}
