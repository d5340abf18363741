import { cluster } from './resources/cluster.ts';
import { disk } from './resources/disk.ts';
import type { AzureResourceType } from './resource-type.ts';
import { loadBalancerParts } from './resources/load-balancer.ts';
import { publicIp } from './resources/public-ip.ts';

/** In order: an IP waits for its frontend, and the cluster takes along whatever is in its group. */
export const KINDS: AzureResourceType[] = [loadBalancerParts, publicIp, disk, cluster];
