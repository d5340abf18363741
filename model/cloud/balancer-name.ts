/** Kubernetes' default name for a Service's load balancer, which every cloud provider uses. */
export function defaultBalancerName(serviceUid: string): string {
  return `a${serviceUid.replaceAll('-', '')}`.slice(0, 32);
}
