import { z } from 'zod';
import type { CloudSettings } from '../../../model/config/clusters.ts';
import { BudgetScale } from '../../../model/config/operations.ts';

/** Every request carries a token, which must not cross a network in the clear. */
const Endpoint = z
  .url({ protocol: /^https?$/, error: 'must be an https URL' })
  .regex(/^(https:|http:\/\/(127\.0\.0\.1|localhost|\[::1\])(:\d+)?(\/|$))/, {
    error: 'must be an https URL, unless it is on loopback',
  });

export const GcpAccount = z.strictObject({
  provider: z.literal('gcp'),
  // Google's replies name a project by its id, so its number would match nothing in them.
  projectId: z.string().regex(/^([a-z0-9.-]+:)?[a-z][a-z0-9-]*$/, {
    error: "must be a project's id, such as acme-dev, and not its name or number",
  }),
  /** In place of Application Default Credentials. */
  credentialsFile: z.string().min(1).optional(),
  /** One address for all of Google's APIs, which are told apart by their paths. */
  endpoint: Endpoint.optional(),
  budgetScale: BudgetScale,
});
export type GcpAccount = z.infer<typeof GcpAccount>;

export const GcpCloudKeys = z.object({
  /** A GKE cluster's region or zone. */
  location: z.string().min(1).optional(),
});
export type GcpCloudSettings = CloudSettings & z.infer<typeof GcpCloudKeys>;
