import { z } from 'zod';
import { DnsSettings } from './dns.ts';

export const CloudSettings = z.strictObject({
  account: z.string(),
  clusterName: z.string().min(1),
  vpcId: z.string().min(1).optional(),
  managed: z.enum(['eks', 'aks']).optional(),
  resourceGroup: z.string().min(1).optional(),
  allowDelete: z.boolean().default(false),
});
export type CloudSettings = z.infer<typeof CloudSettings>;

export const ClusterSettings = z
  .strictObject({
    kubeconfig: z.string().min(1).optional(),
    context: z.string().min(1).optional(),
    inCluster: z.boolean().default(false),
    cloud: CloudSettings.optional(),
    dns: DnsSettings.optional(),
    protectedNamespaces: z.array(z.string().min(1)).default([]),
  })
  .superRefine(({ kubeconfig, context, inCluster, cloud }, check) => {
    const problem = (path: string[], message: string) =>
      check.addIssue({ code: 'custom', path, message });
    if (kubeconfig && inCluster) problem(['inCluster'], 'cannot be combined with kubeconfig');
    if (kubeconfig && !context) {
      problem(['context'], "is required with kubeconfig: the file's current context is never used");
    }
    if (!kubeconfig && !inCluster && (context || !cloud?.managed)) {
      problem(['kubeconfig'], 'is required, unless inCluster or cloud.managed gives the access');
    }
    if (cloud?.managed === 'aks' && !cloud.resourceGroup) {
      problem(['cloud', 'resourceGroup'], 'is required for an AKS cluster');
    }
    if (cloud?.allowDelete && !cloud.managed) {
      problem(['cloud', 'managed'], 'is required with allowDelete');
    }
  });
export type ClusterSettings = z.infer<typeof ClusterSettings>;

/** Which of an account's managed clusters may be named in a spec without being in the config. */
export const ShortLivedClusters = z.strictObject({
  allow: z.array(z.string().min(1)).min(1),
  allowDelete: z.boolean().default(false),
  resourceGroup: z.string().min(1).optional(),
  /** `{cluster}` in `ownerId` stands for the cluster's name. */
  dns: DnsSettings.optional(),
});
