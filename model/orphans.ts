import { z } from 'zod';
import { Resource } from './resource.ts';
import { ClusterRef } from './spec.ts';

/** Cloud resources whose owner provably no longer exists. */
export const OrphanReport = z.object({
  items: z.array(
    Resource.extend({
      cluster: z.string(),
      evidence: z.string(),
      createdAt: z.string().optional().describe('Absent where the cloud records no age'),
    }),
  ),
  plans: z
    .array(z.object({ cluster: ClusterRef, planId: z.string() }))
    .describe(
      'For each cluster with orphans, the plan that a teardown with `orphans: true` can cite',
    ),
  notChecked: z.array(z.string()),
});
export type OrphanReport = z.infer<typeof OrphanReport>;

export interface OrphanRequest {
  id: string;
  cluster?: ClusterRef;
  account?: string;
}
