// A stand-in for the kubelet that ends the pods of Jobs. The real Job controller does the rest.
import { setTimeout as sleep } from 'node:timers/promises';
import type { KubeAdmin, Manifest } from './kube-admin.ts';

export interface PodExit {
  exitCode: number;
  /** The container's termination message. */
  message?: string;
}

/** Undefined leaves the pod as it is, and it is asked about again. */
export type DecideExit = (pod: Manifest) => PodExit | undefined | Promise<PodExit | undefined>;

export interface Kubelet {
  /** The pods that it has ended, in order. */
  ran: Manifest[];
  stop(): Promise<void>;
}

interface PodSpec {
  containers: { name: string; image: string; command?: string[]; args?: string[] }[];
}

const POLL_MS = 150;
const UNFINISHED =
  '/api/v1/pods?fieldSelector=spec.restartPolicy!=Always,status.phase!=Succeeded,status.phase!=Failed';

/** Nothing is run: `sleep` in the command never ends, `exit N` gives that code, and all else 0. */
export function exitOfCommand(pod: Manifest): PodExit | undefined {
  const line = (pod.spec as PodSpec).containers
    .flatMap(({ command = [], args = [] }) => [...command, ...args])
    .join(' ');
  if (/\bsleep\b/.test(line)) return undefined;
  return {
    exitCode: Number(/\bexit (\d+)/.exec(line)?.[1] ?? 0),
    message: /\becho ([^;&]+)/.exec(line)?.[1]?.trim(),
  };
}

export function runJobPods(admin: KubeAdmin, decide: DecideExit = exitOfCommand): Kubelet {
  const ran: Manifest[] = [];
  const stopping = new AbortController();
  const endPods = async () => {
    const { items } = await admin.request<{ items: Manifest[] }>('GET', UNFINISHED);
    for (const item of items.filter(({ metadata }) => !metadata.deletionTimestamp)) {
      const pod = { ...item, apiVersion: 'v1', kind: 'Pod' };
      const exit = await decide(pod);
      if (!exit) continue;
      await admin.patch(pod, { status: statusAfter(pod, exit) }, 'status');
      ran.push(pod);
    }
  };
  const running = (async () => {
    while (!stopping.signal.aborted) {
      // A pod can be deleted at any moment, and a test may stop the API server.
      await endPods().catch(() => undefined);
      await sleep(POLL_MS);
    }
  })();
  return {
    ran,
    stop() {
      stopping.abort();
      return running;
    },
  };
}

function statusAfter(pod: Manifest, { exitCode, message }: PodExit) {
  const now = new Date().toISOString();
  const reason = exitCode === 0 ? 'Completed' : 'Error';
  return {
    phase: exitCode === 0 ? 'Succeeded' : 'Failed',
    containerStatuses: (pod.spec as PodSpec).containers.map(({ name, image }) => ({
      name,
      image,
      imageID: image,
      ready: false,
      restartCount: 0,
      state: { terminated: { exitCode, reason, message, startedAt: now, finishedAt: now } },
    })),
  };
}
