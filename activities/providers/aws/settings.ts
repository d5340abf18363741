import { z } from 'zod';
import type { CloudSettings } from '../../../model/config/clusters.ts';
import { BudgetScale } from '../../../model/config/operations.ts';

const Region = z.string().regex(/^[a-z]{2,}(-[a-z]+)+-\d+$/, 'must be a region such as us-east-1');

export const AwsAccount = z.strictObject({
  provider: z.literal('aws'),
  accountId: z.string().regex(/^\d{12}$/, 'must be 12 digits'),
  region: Region,
  endpoint: z.url({ protocol: /^https?$/ }).optional(),
  roleArn: z.string().startsWith('arn:').optional(),
  budgetScale: BudgetScale,
});
export type AwsAccount = z.infer<typeof AwsAccount>;

export const AwsCloudKeys = z.object({
  vpcId: z.string().min(1).optional(),
  /** Where to look for `environmentTag`, in place of the account's region and the global one. */
  tagRegions: z.array(Region).min(1).optional(),
});
export type AwsCloudSettings = CloudSettings & z.infer<typeof AwsCloudKeys>;
