import type { ControllerEntry } from '../config/teardown.ts';
import type { KubeObject } from '../kubernetes/object.ts';
import { aliasesOf } from '../kubernetes/workloads.ts';
import { matchesPattern } from '../text.ts';
import { builtInFinalizer } from './built-in-finalizers.ts';
import { CATALOGUE, type CatalogueEntry } from './catalogue.ts';

export function controllerFinalizers(object: KubeObject): string[] {
  return object.finalizers.filter((finalizer) => !builtInFinalizer(finalizer));
}

export function hasControllerFinalizer(object: KubeObject): boolean {
  return controllerFinalizers(object).length > 0;
}

/** The built-in catalogue behind the config's entries, which therefore win. */
export class Catalogue {
  readonly entries: CatalogueEntry[];
  readonly #found = new Map<string, CatalogueEntry | undefined>();

  /** `cluster` holds the cluster's cloud id and its API server's URL, where they are known. */
  constructor(configured: ControllerEntry[] = [], cluster: (string | undefined)[] = []) {
    const builtIn = CATALOGUE.map((entry) =>
      cluster.some((id = '') => entry.externalIn?.test(id)) ? { ...entry, external: true } : entry,
    );
    this.entries = [...configured, ...builtIn];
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
