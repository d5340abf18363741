import type { ControllerEntry } from '../config/teardown.ts';
import type { KubeObject } from '../kubernetes/object.ts';
import { aliasesOf } from '../kubernetes/workloads.ts';
import { matchesPattern } from '../text.ts';
import { CATALOGUE, type CatalogueEntry } from './catalogue.ts';

/** Kubernetes' own finalizers only wait for something else, so none of them is ever forced. */
export const BUILT_IN_FINALIZERS: Record<string, string> = {
  foregroundDeletion: 'the objects that it owns',
  orphan: 'the garbage collector to release the objects that it owns',
  kubernetes: "Kubernetes' own cleanup",
  'kubernetes.io/pvc-protection': 'the pods that mount it',
  'kubernetes.io/pv-protection': 'its claim',
  'kubernetes.io/pv-controller': 'its disk to be deleted',
  'kubernetes.io/vac-protection': 'the volumes that use it',
  'batch.kubernetes.io/job-tracking': 'its Job to count it',
  'resource.kubernetes.io/delete-protection': 'the pods that use it',
  'customresourcecleanup.apiextensions.k8s.io': 'its custom resources',
  'networking.k8s.io/service-cidr-finalizer': 'the addresses in its range',
};

export function controllerFinalizers(object: KubeObject): string[] {
  return object.finalizers.filter((finalizer) => !Object.hasOwn(BUILT_IN_FINALIZERS, finalizer));
}

export function hasControllerFinalizer(object: KubeObject): boolean {
  return controllerFinalizers(object).length > 0;
}

/** The built-in catalogue behind the config's entries, which therefore win. */
export class Catalogue {
  readonly entries: CatalogueEntry[];
  readonly #found = new Map<string, CatalogueEntry | undefined>();

  constructor(configured: ControllerEntry[] = []) {
    this.entries = [...configured, ...CATALOGUE];
  }

  entryFor(finalizer: string, kind: string): CatalogueEntry | undefined {
    const key = `${kind} ${finalizer}`;
    if (!this.#found.has(key)) this.#found.set(key, this.#search(finalizer, kind));
    return this.#found.get(key);
  }

  #search(finalizer: string, kind: string): CatalogueEntry | undefined {
    for (const entry of this.entries) {
      const pattern = entry.finalizers.find((candidate) => matchesPattern(finalizer, candidate));
      if (!pattern || entry.kinds?.includes(kind) === false) continue;
      const wildcard = finalizer.slice(pattern.indexOf('*')).split(/[./]/)[0] ?? '';
      return filledIn(entry, wildcard);
    }
    return undefined;
  }
}

/** One controller of a family, such as `ack-s3-controller` of `ack-{1}-controller`. */
export function filledIn(entry: CatalogueEntry, member: string): CatalogueEntry {
  const fill = (text: string) => text.replace('{1}', member);
  const { name, workloads, leases } = entry;
  return { ...entry, name: fill(name), workloads: workloads?.map(fill), leases: leases?.map(fill) };
}

export function runsEntry(
  workload: KubeObject,
  { name, workloads = [name] }: CatalogueEntry,
): boolean {
  const patterns = workloads.map((pattern) => pattern.replace('{1}', '*'));
  return aliasesOf(workload).some((alias) => patterns.some((p) => matchesPattern(alias, p)));
}
