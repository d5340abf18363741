// A stand-in for Flux Operator, whose ResourceSets make one preview for each pull request.
import { setTimeout as sleep } from 'node:timers/promises';
import type { KubeAdmin, Manifest } from './kube-admin.ts';
import { defineKind } from './manifests.ts';

const GROUP = 'fluxcd.controlplane.io';

export interface FluxOperatorOptions {
  /** What an input provider finds when it polls. */
  poll: () => string[];
  /** Stands for the ResourceSet's template. */
  render: (input: string) => Manifest[];
}

const annotationOf = ({ metadata }: Manifest, key: string) =>
  (metadata.annotations as Record<string, string> | undefined)?.[key];

function idOf({ apiVersion, kind, metadata }: Manifest): string {
  const group = apiVersion.replace(/\/?[^/]*$/, '');
  return [metadata.namespace ?? '', metadata.name, group, kind].join('_');
}

/**
 * A provider polls once, and then only when it is asked to. A ResourceSet applies at every round,
 * where the real one does so hourly, and prunes what its inputs no longer give.
 */
export async function startFluxOperator(admin: KubeAdmin, { poll, render }: FluxOperatorOptions) {
  const [ResourceSet, InputProvider] = await Promise.all([
    defineKind(admin, 'ResourceSet', GROUP),
    defineKind(admin, 'ResourceSetInputProvider', GROUP),
  ]);
  const polled = new Map<string, { requestedAt?: string; inputs: string[] }>();
  const applied = new Map<string, Manifest[]>();

  async function inputsOf({ metadata, spec }: Manifest): Promise<string[]> {
    const [from] = (spec as { inputsFrom: { name: string }[] }).inputsFrom;
    const path = `${metadata.namespace}/${from?.name}`;
    const provider = await admin.get(InputProvider(path));
    if (!provider) throw new Error(`There is no provider ${path}`);
    const requestedAt = annotationOf(provider, 'reconcile.fluxcd.io/requestedAt');
    const last = polled.get(path);
    const inputs = last && last.requestedAt === requestedAt ? last.inputs : poll();
    polled.set(path, { requestedAt, inputs });
    return inputs;
  }

  async function reconcile(set: Manifest): Promise<void> {
    if (annotationOf(set, `${GROUP}/reconcile`) === 'disabled') return;
    const { name, namespace, uid = '' } = set.metadata;
    const labels = {
      [`resourceset.${GROUP}/name`]: name,
      [`resourceset.${GROUP}/namespace`]: namespace,
    };
    const wanted = (await inputsOf(set)).flatMap(render);
    for (const object of wanted) {
      if (!(await admin.get(object)))
        await admin.create({ ...object, metadata: { ...object.metadata, labels } });
    }
    const ids = wanted.map(idOf);
    const stale = (applied.get(uid) ?? []).filter((object) => !ids.includes(idOf(object)));
    await Promise.allSettled(stale.map((object) => admin.delete(object)));
    applied.set(uid, wanted);
    const entries = ids.map((id) => ({ id, v: 'v1' }));
    await admin.patch(set, { status: { inventory: { entries } } });
  }

  const stopped = new AbortController();
  const running = (async () => {
    while (!stopped.signal.aborted) {
      // As in a real controller, whatever fails is tried again in the next round.
      const sets = await admin.list(ResourceSet.apiVersion, ResourceSet.kind).catch(() => []);
      await Promise.allSettled(sets.map(reconcile));
      await sleep(400);
    }
  })();
  return { ResourceSet, InputProvider, stop: () => (stopped.abort(), running) };
}
