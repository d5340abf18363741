import type { GcpResourceType } from '../resource-type.ts';

/** What a cluster's controllers make in Compute, in the order in which the rules run. */
export const COMPUTE_TYPES: GcpResourceType[] = [];
