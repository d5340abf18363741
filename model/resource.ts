import { z } from 'zod';

export { describe, type Named } from './describe.ts';

/** Anything that a teardown can remove: a Kubernetes object, a cloud resource or a DNS record. */
export const Resource = z.object({
  system: z.string().min(1).describe('`kubernetes`, or the `provider` of its account'),
  kind: z.string().describe('A Kubernetes kind, or a cloud type such as LoadBalancer or DnsRecord'),
  name: z.string(),
  uid: z.string().describe('Its identity: a Kubernetes UID, an ARN, or an id that is as exact'),
  namespace: z.string().optional(),
  apiVersion: z.string().optional(),
  account: z.string().optional().describe("The account's name in the config"),
  cloudId: z.string().optional().describe('The ARN or id that the cloud, and so IaC state, uses'),
});
export type Resource = z.infer<typeof Resource>;

/** Only the identifying fields, so that nothing else of an object is ever stored or sent. */
export function identify(resource: Resource): Resource {
  const { system, kind, name, uid, namespace, apiVersion, account, cloudId } = resource;
  return { system, kind, name, uid, namespace, apiVersion, account, cloudId };
}

/** A resource and why it is listed. */
export const Explained = Resource.extend({ reason: z.string() });
export type Explained = z.infer<typeof Explained>;

export function explained(resource: Resource, reason: string): Explained {
  return { ...identify(resource), reason };
}

/** A provider's managed cluster, as opposed to a custom resource that happens to be called Cluster. */
export function isManagedCluster({ system, kind }: Resource): boolean {
  return system !== 'kubernetes' && kind === 'Cluster';
}
