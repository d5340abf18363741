// What the status of a hook's Job or Pod says.
interface Explanation {
  reason?: string;
  message?: string;
}

interface ContainerState {
  waiting?: Explanation;
  terminated?: Explanation & { exitCode: number };
}

export interface WorkloadStatus extends Explanation {
  phase?: string;
  conditions?: (Explanation & { type: string; status: string })[];
  initContainerStatuses?: { name: string; state?: ContainerState; lastState?: ContainerState }[];
  containerStatuses?: WorkloadStatus['initContainerStatuses'];
}

const explain = ({ reason, message }: Explanation) => [reason, message].filter(Boolean).join(': ');

/** Undefined while it has not finished. */
export function completionOf(
  status: WorkloadStatus = {},
): { succeeded: boolean; cause?: string } | undefined {
  const condition = (wanted: string) =>
    status.conditions?.find(({ type, status: value }) => type === wanted && value === 'True');
  if (status.phase === 'Succeeded' || condition('Complete')) return { succeeded: true };
  const failed = status.phase === 'Failed' ? status : condition('Failed');
  return failed && { succeeded: false, cause: explain(failed) };
}

/** A line on each container of a pod that has failed or cannot start. */
export function containerProblems({
  initContainerStatuses = [],
  containerStatuses = [],
}: WorkloadStatus = {}): { container: string; problem: string }[] {
  return [...initContainerStatuses, ...containerStatuses].flatMap(({ name, state, lastState }) => {
    const ended = state?.terminated ?? lastState?.terminated;
    if (ended?.exitCode) {
      const problem = `The container ${name} exited with code ${ended.exitCode}. ${explain(ended)}`;
      return { container: name, problem };
    }
    if (!state?.waiting || state.waiting.reason === 'PodInitializing') return [];
    return { container: name, problem: `The container ${name} waits. ${explain(state.waiting)}` };
  });
}
