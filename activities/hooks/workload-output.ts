import { text } from 'node:stream/consumers';
import { KEPT_CHARACTERS } from '../../model/hooks/masking.ts';
import { containerProblems, type WorkloadStatus } from '../../model/hooks/workload-status.ts';
import type { KubeApi } from '../kubernetes/api.ts';
import { collectionPath, objectPath } from '../kubernetes/paths.ts';
import type { Created } from './workload.ts';

interface Pod {
  metadata: { name: string; uid: string; creationTimestamp: string };
  spec: { containers: { name: string }[] };
  status?: WorkloadStatus;
}

const READ_MS = 5000;

/** The log of its latest pod, then its warnings and failed containers. What cannot be read is left out. */
export async function workloadOutput(api: KubeApi, created: Created): Promise<string> {
  const { kind, namespace, name, uid } = created;
  const signal = AbortSignal.timeout(READ_MS);
  const list = <T>(plural: string, query: Record<string, string>) =>
    api
      .call<{ items: T[] | null }>(collectionPath({ apiVersion: 'v1', plural, namespace }), {
        query,
        signal,
      })
      .then(({ items }) => items ?? [])
      .catch(() => []);

  const pods = await list<Pod>(
    'pods',
    kind === 'Job'
      ? { labelSelector: `batch.kubernetes.io/controller-uid=${uid}` }
      : { fieldSelector: `metadata.name=${name}` },
  );
  const pod = pods
    .filter(({ metadata }) => kind === 'Job' || metadata.uid === uid)
    .toSorted((a, b) => a.metadata.creationTimestamp.localeCompare(b.metadata.creationTimestamp))
    .at(-1);
  const problems = containerProblems(pod?.status);
  const warningsOf = (about: string) =>
    list<{ message?: string }>('events', {
      fieldSelector: `type=Warning,involvedObject.uid=${about}`,
    });
  const logOf = async ({ metadata, spec }: Pod) => {
    const path = objectPath({ apiVersion: 'v1', plural: 'pods', namespace, name: metadata.name });
    const container = problems[0]?.container ?? spec.containers[0]?.name;
    const query = { container, tailLines: '100', limitBytes: String(KEPT_CHARACTERS) };
    const log = await text(await api.stream(`${path}/log`, { query, accept: '*/*', signal }));
    // The limit cuts the end, perhaps in the middle of a secret.
    return Buffer.byteLength(log) < KEPT_CHARACTERS ? log : log.slice(0, log.lastIndexOf('\n') + 1);
  };
  const [log, ...warnings] = await Promise.all([
    pod && logOf(pod).catch(() => undefined),
    ...[...new Set([uid, pod?.metadata.uid ?? uid])].map(warningsOf),
  ]);
  const lines = [
    log?.trimEnd(),
    ...warnings.map((events) => events.at(-1)?.message),
    ...problems.map(({ problem }) => problem),
  ];
  return lines.filter(Boolean).join('\n');
}
