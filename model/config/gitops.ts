import { z } from 'zod';
import { Duration, NamespaceName } from '../fields.ts';

export const GitOpsSettings = z.strictObject({
  /** A manager here that deploys only into the environment is part of it. */
  namespaces: z.array(NamespaceName).default([]),
  /** How long a generator gets to drop the environment. Without it, the teardown is refused at once. */
  generatorTimeout: Duration.optional(),
});
