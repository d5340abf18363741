// The settings that shape how a teardown behaves.
import { z } from 'zod';
import { Duration } from '../fields.ts';

/** An addition to the catalogue of controllers. */
export const ControllerEntry = z.strictObject({
  name: z.string().min(1),
  /** `*` stands for any text. */
  finalizers: z.array(z.string().min(1)).min(1),
  /** Narrows a finalizer that several controllers share. */
  kinds: z.array(z.string().min(1)).optional(),
  /** Patterns for a workload's name, `app` labels or image name. Default: the entry's name. */
  workloads: z.array(z.string().min(1)).optional(),
  leases: z.array(z.string().min(1)).optional(),
  /** It may run outside the cluster, so the lack of a workload proves nothing. */
  external: z.boolean().optional(),
  leaks: z.array(z.string().min(1)).optional(),
});
export type ControllerEntry = z.infer<typeof ControllerEntry>;

export const teardownSettings = {
  /** Unwind's own namespace. In a pod it is known without this. */
  ownNamespace: z.string().min(1).optional(),
  protectedNamespaces: z.array(z.string().min(1)).default([]),
  controllers: z.array(ControllerEntry).default([]),
  /** How long a teardown keeps trying a cluster or account that does not answer, or a slow release. */
  giveUpAfter: Duration.default('1h'),
  /** Signs decisions. Without it, a key is made once and kept in the archive. */
  signingKey: z.string().min(32).optional(),
  snapshots: z
    .strictObject({
      encryptionKey: z.string().min(32).optional(),
      retention: Duration.default('14d'),
    })
    .prefault({}),
};
