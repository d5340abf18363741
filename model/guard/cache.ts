// What the guard remembers of a cluster. Watches keep it current, and reviews read nothing else.
import type { Catalogue } from '../controllers/finalizers.ts';
import { RBAC_TYPES, resourceName, SERVER_TYPES, type ApiKind } from '../kubernetes/kinds.ts';
import { field, type KubeObject } from '../kubernetes/object.ts';
import { podLabelsOf, podSpecOf } from '../kubernetes/workloads.ts';
import { ControllerIndex } from './controller-index.ts';
import { entryOf, ObjectIndex, type Entry } from './object-index.ts';

/** The only kinds of which more than the metadata is read. */
export const READ_IN_FULL = [...SERVER_TYPES, ...RBAC_TYPES];
const CONTROLLER_TYPES = [...READ_IN_FULL, 'Namespace'];

const KEPT_ANNOTATIONS = [
  'meta.helm.sh/release-name',
  'meta.helm.sh/release-namespace',
  'argocd.argoproj.io/tracking-id',
];

export interface Cached {
  entry?: Entry;
  part?: KubeObject;
}

/** Why a kind's part of the cache cannot be trusted. */
export interface Gap {
  reason: string;
  /** It is being read for the first time, which is usually a matter of milliseconds. */
  loading: boolean;
}

export class GuardCache {
  readonly catalogue: Catalogue;
  readonly controllers = new ControllerIndex();
  readonly objects = new ObjectIndex();
  /** The kinds that are watched, by resource name. */
  readonly kinds = new Map<string, ApiKind>();
  /** By resource name, which for a custom resource is also the name of its CRD. */
  readonly gaps = new Map<string, Gap>();
  /** Set until the cluster has said which kinds it has. */
  undiscovered: Gap | undefined = { reason: 'The guard has only just started.', loading: true };
  /** The resource name of each cluster-scoped object that is not being deleted, by UID. */
  readonly #standing = new Map<string, string>();

  constructor(catalogue: Catalogue) {
    this.catalogue = catalogue;
  }

  get isLoading(): boolean {
    return this.undiscovered?.loading ?? this.gaps.values().some(({ loading }) => loading);
  }

  /** Why the guard cannot tell who any controller is, or who could take over from one. */
  get controllerGap(): Gap | undefined {
    const isNeeded = (name: string) => CONTROLLER_TYPES.includes(this.kinds.get(name)?.type ?? '');
    return this.undiscovered ?? this.gaps.entries().find(([name]) => isNeeded(name))?.[1];
  }

  /** Whether this owner of a cluster-scoped object is known to be there, and not being deleted. */
  stands({ uid }: { uid: string }): boolean {
    const name = this.#standing.get(uid);
    return !!name && !this.gaps.has(name);
  }

  /** `before` is the very value that was last given as `after`. */
  update(kind: ApiKind, before: Cached | undefined, after: Cached | undefined): void {
    if (before?.entry) this.objects.put(kind, before.entry, false);
    if (after?.entry) this.objects.put(kind, after.entry, true);
    if (after?.part) this.controllers.set(after.part);
    else if (before?.part) this.controllers.delete(before.part);
    const [was, is] = [before?.entry ?? before?.part, after?.entry ?? after?.part];
    if (was) this.#standing.delete(was.uid);
    if (is && !is.namespace && !is.deletedAt) this.#standing.set(is.uid, resourceName(kind));
  }
}

/** Drops whatever no decision reads, such as a workload's variables. Most objects leave nothing. */
export function toCached(object: KubeObject): Cached | undefined {
  const entry = entryOf(object);
  if (!CONTROLLER_TYPES.includes(object.type)) return entry && { entry };
  const annotations = Object.entries(object.annotations).filter(([key]) =>
    KEPT_ANNOTATIONS.includes(key),
  );
  const part = {
    ...object,
    resourceVersion: '',
    annotations: Object.fromEntries(annotations),
    finalizers: [],
    owners: [],
    writers: [],
    body: SERVER_TYPES.includes(object.type) ? workloadBody(object) : object.body,
  };
  return { entry, part };
}

function workloadBody(workload: KubeObject): KubeObject['body'] {
  const { serviceAccountName, containers = [] } = podSpecOf(workload);
  const programs = containers.map(({ image, command }) => ({
    image,
    command: command?.slice(0, 1),
  }));
  return {
    spec: {
      replicas: field(workload, 'spec.replicas'),
      template: {
        metadata: { labels: podLabelsOf(workload) },
        spec: { serviceAccountName, containers: programs },
      },
    },
    status: {
      readyReplicas: field(workload, 'status.readyReplicas'),
      numberReady: field(workload, 'status.numberReady'),
    },
  };
}
