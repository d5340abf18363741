import type { JobSpec } from '../config/hooks.ts';
import type { KubeObject } from '../kubernetes/object.ts';

const HOOK_ANNOTATION = 'unwind/hook';

/** In case Unwind is not there to delete the Job, Kubernetes stops it this long after its timeout. */
const DEADLINE_MARGIN_S = 60;
const ONE_DAY_S = 86_400;

/** A hook's name as the start of its Job's, leaving room for a suffix within 63 characters. */
export function jobPrefix(hook: string): string {
  return `unwind-${hook
    .toLowerCase()
    .replace(/[^a-z0-9]/g, '-')
    .slice(0, 40)}-`;
}

/** It may hold the config's secrets, and restoring it would run the hook again. */
export function isHookJob({ type, annotations }: KubeObject): boolean {
  return type === 'Job.batch' && HOOK_ANNOTATION in annotations;
}

export function jobManifest(
  { name, hook, timeoutMs }: { name: string; hook: string; timeoutMs: number },
  spec: JobSpec,
  variables: Record<string, string>,
) {
  const pod = spec.template.spec;
  const withVariables = (containers: typeof pod.initContainers) =>
    containers?.map(({ env = [], ...container }) => ({
      ...container,
      // These come first, so that the container's own can refer to them as $(NAME).
      env: [
        ...Object.entries(variables)
          .filter(([key]) => !env.some((own) => own.name === key))
          .map(([key, value]) => ({ name: key, value })),
        ...env,
      ],
    }));
  return {
    apiVersion: 'batch/v1',
    kind: 'Job',
    metadata: { name, annotations: { [HOOK_ANNOTATION]: hook } },
    spec: {
      // The hook's `retries` does the retrying.
      backoffLimit: 0,
      activeDeadlineSeconds: Math.ceil(timeoutMs / 1000) + DEADLINE_MARGIN_S,
      ...spec,
      // With less, the Job could go before its result has been read.
      ttlSecondsAfterFinished: ONE_DAY_S,
      template: {
        ...spec.template,
        spec: {
          restartPolicy: 'Never',
          ...pod,
          containers: withVariables(pod.containers),
          initContainers: withVariables(pod.initContainers),
        },
      },
    },
  };
}
