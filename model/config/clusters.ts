import { z } from 'zod';
import { TagKey } from '../fields.ts';
import { dnsSchema } from './dns.ts';
import { GitOpsSettings } from './gitops.ts';
import { providerKeys, type ProviderSchema } from './providers.ts';

/** A provider sees its own keys here too. */
export interface CloudSettings {
  account: string;
  clusterName: string;
  /** Its provider's word for a managed cluster. */
  managed?: string;
  /** A spec can give it for a short-lived cluster, so it is known beyond its provider. */
  resourceGroup?: string;
  allowDelete: boolean;
  /** Whatever carries this tag, with the environment's name as its value, must be gone at the end. */
  environmentTag?: string;
}

export function clusterSchema(providers: ProviderSchema[]) {
  const services = providers.flatMap(({ managedClusters }) => managedClusters ?? []);
  const cloudSchema: z.ZodType<CloudSettings> = z.strictObject({
    ...providerKeys(providers, 'cloud'),
    account: z.string(),
    clusterName: z.string().min(1),
    managed: z.enum(services.map(({ kind }) => kind)).optional(),
    allowDelete: z.boolean().default(false),
    environmentTag: TagKey.optional(),
  });
  return z
    .strictObject({
      kubeconfig: z.string().min(1).optional(),
      context: z.string().min(1).optional(),
      inCluster: z.boolean().default(false),
      cloud: cloudSchema.optional(),
      dns: dnsSchema(providerKeys(providers, 'dns')).optional(),
      gitops: GitOpsSettings.optional(),
      protectedNamespaces: z.array(z.string().min(1)).default([]),
    })
    .superRefine(({ kubeconfig, context, inCluster, cloud }, check) => {
      const problem = (path: string[], message: string) =>
        check.addIssue({ code: 'custom', path, message });
      if (kubeconfig && inCluster) problem(['inCluster'], 'cannot be combined with kubeconfig');
      if (kubeconfig && !context) {
        problem(
          ['context'],
          "is required with kubeconfig: the file's current context is never used",
        );
      }
      if (!kubeconfig && !inCluster && (context || !cloud?.managed)) {
        problem(['kubeconfig'], 'is required, unless inCluster or cloud.managed gives the access');
      }
      for (const key of services.find(({ kind }) => kind === cloud?.managed)?.locatedBy ?? []) {
        if (cloud && !(key in cloud))
          problem(['cloud', key], `is required with managed: ${cloud.managed}`);
      }
      if (cloud?.allowDelete && !cloud.managed) {
        problem(['cloud', 'managed'], 'is required with allowDelete');
      }
    });
}

/** The settings of a cluster that no provider is asked about. */
export const ClusterSettings = clusterSchema([]);
export type ClusterSettings = z.infer<typeof ClusterSettings>;
