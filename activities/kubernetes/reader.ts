import { Inventory, type Gap } from '../../model/kubernetes/inventory.ts';
import { isCustom, type ApiKind } from '../../model/kubernetes/kinds.ts';
import type { KubeObject } from '../../model/kubernetes/object.ts';
import { KubeError, type KubeApi } from './api.ts';
import { discover } from './discovery.ts';
import { list, type ListOptions } from './read.ts';

/** Fills an inventory. A listing that fails for a lasting reason becomes a gap; any other throws. */
export class Reader {
  readonly api: KubeApi;
  readonly inventory: Inventory;

  private constructor(api: KubeApi, inventory: Inventory) {
    this.api = api;
    this.inventory = inventory;
  }

  static async open(api: KubeApi): Promise<Reader> {
    const { kinds, stale } = await discover(api);
    const inventory = new Inventory(kinds, api.now);
    for (const what of stale) {
      inventory.gaps.push({
        what,
        cause: 'api-service',
        message: 'its API server does not answer',
        inScope: true,
      });
    }
    return new Reader(api, inventory);
  }

  /** Undefined for a gap. `inScope` says whether the environment's own objects could be in it. */
  async list(
    kind: ApiKind,
    inScope: boolean,
    options: ListOptions = {},
  ): Promise<KubeObject[] | undefined> {
    try {
      const objects = await list(this.api, kind, options);
      if ((options.full || objects.length === 0) && !options.namespace && !options.fieldSelector)
        this.inventory.readInFull.add(kind.type);
      return objects;
    } catch (error) {
      if (!(error instanceof KubeError)) throw error;
      const cause = lastingCause(error, kind);
      if (!cause)
        throw new KubeError(error.status, `Listing ${kind.plural} failed: ${error.message}`);
      const what = cause === 'api-service' ? kind.apiVersion : kind.type;
      const known = this.inventory.gaps.find((gap) => gap.what === what);
      if (known) known.inScope ||= inScope;
      else this.inventory.gaps.push({ what, cause, message: error.message, inScope });
      return undefined;
    }
  }

  /** Lists each kind and adds what it finds. Returns whether there was no gap. */
  async read(
    kinds: ApiKind[],
    inScope: boolean,
    options: (kind: ApiKind) => ListOptions,
    keep: (object: KubeObject) => boolean = () => true,
  ): Promise<boolean> {
    const complete = await Promise.all(
      kinds.map(async (kind) => {
        const objects = await this.list(kind, inScope, options(kind));
        this.inventory.add(objects?.filter(keep) ?? []);
        return objects !== undefined;
      }),
    );
    return complete.every(Boolean);
  }
}

export function lastingCause(
  { status, message }: KubeError,
  kind: ApiKind,
): Gap['cause'] | undefined {
  if (status === 403) return 'forbidden';
  if (message.includes('conversion webhook')) return 'conversion';
  // The aggregator's own plain-text answer for a backend that is down.
  return status === 503 && isCustom(kind) && message.endsWith(': service unavailable')
    ? 'api-service'
    : undefined;
}
