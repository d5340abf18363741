import { cluster } from './cluster.ts';
import { disk } from './disk.ts';
import type { Kind } from './kind.ts';
import { loadBalancerParts } from './load-balancer.ts';
import { publicIp } from './public-ip.ts';

/** In order: an IP waits for its frontend, and the cluster takes along whatever is in its group. */
export const KINDS: Kind[] = [loadBalancerParts, publicIp, disk, cluster];
