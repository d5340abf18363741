// Keeps the guard's cache current: one informer for each kind, as kinds come and go.
import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '../../model/errors.ts';
import { READ_IN_FULL, toCached, type GuardCache } from '../../model/guard/cache.ts';
import { CRD, groupOf, LEASE, resourceName, type ApiKind } from '../../model/kubernetes/kinds.ts';
import { shorten } from '../../model/text.ts';
import { hasStatus, type KubeApi } from '../kubernetes/api.ts';
import { discover } from '../kubernetes/discovery.ts';
import { Informer } from '../kubernetes/informer.ts';

/** This finds aggregated APIs. A CRD is noticed at once. */
const DISCOVERY_MS = 60_000;
const RETRY_MS = 2000;
/** Discovery trails a CRD's change, so it is repeated this often, for this long. */
const SETTLING = { everyMs: 200, forMs: 3000 };
/** These change every few seconds, and no controller finalizes them. */
const UNWATCHED = [LEASE, 'Endpoints', 'EndpointSlice.discovery.k8s.io'];

interface Watch {
  kind: ApiKind;
  stop(): void;
}

export class ClusterFollower {
  readonly #cache: GuardCache;
  readonly #connect: () => Promise<KubeApi>;
  readonly #signal: AbortSignal;
  readonly #onTrouble: (reason: string) => void;
  readonly #watches = new Map<string, Watch>();
  /** The CRDs that discovery has yet to list, by name, and when to stop expecting each. */
  readonly #expected = new Map<string, number>();
  #settleUntil = 0;
  #lastFailure: string | undefined;
  #wake = new AbortController();

  constructor(
    cache: GuardCache,
    connect: () => Promise<KubeApi>,
    signal: AbortSignal,
    onTrouble: (reason: string) => void,
  ) {
    this.#cache = cache;
    this.#connect = connect;
    this.#signal = signal;
    this.#onTrouble = onTrouble;
  }

  /** Resolves only once the signal has aborted. */
  async run(): Promise<void> {
    while (!this.#signal.aborted) {
      this.#wake = new AbortController();
      const pauseMs = await this.#discover().then(
        () => (Date.now() < this.#settleUntil ? 0 : DISCOVERY_MS),
        (error: unknown) => this.#noteFailure(error),
      );
      const pause = (ms: number, ...signals: AbortSignal[]) =>
        sleep(ms, undefined, { signal: AbortSignal.any(signals) }).catch(() => {});
      await Promise.all([
        pause(SETTLING.everyMs, this.#signal),
        pause(pauseMs, this.#signal, this.#wake.signal),
      ]);
    }
  }

  async #discover(): Promise<void> {
    const { kinds, stale } = await discover(await this.#connect());
    const served = new Map(
      kinds
        .filter(({ type }) => !UNWATCHED.includes(type))
        .map((kind) => [resourceName(kind), kind]),
    );
    for (const [name, watch] of this.#watches) {
      // An API that does not answer may well still have its objects.
      const silent = stale.some((version) => groupOf(version) === watch.kind.group);
      if (!silent && served.get(name)?.apiVersion !== watch.kind.apiVersion) watch.stop();
    }
    for (const [name, until] of this.#expected) {
      if (!served.has(name) && Date.now() < until) continue;
      this.#expected.delete(name);
      if (!this.#watches.has(name)) this.#cache.gaps.delete(name);
    }
    for (const [name, kind] of served) if (!this.#watches.has(name)) this.#watch(name, kind);
    this.#cache.undiscovered = undefined;
    this.#lastFailure = undefined;
  }

  #noteFailure(error: unknown): number {
    const reason = `The guard cannot ask the cluster for its kinds: ${brief(error)}`;
    if (this.#signal.aborted) return 0;
    if (this.#lastFailure !== reason) this.#onTrouble(reason);
    this.#lastFailure = reason;
    this.#cache.undiscovered &&= { reason, loading: false };
    for (const name of this.#expected.keys())
      this.#cache.gaps.set(name, { reason, loading: false });
    return RETRY_MS;
  }

  #watch(name: string, kind: ApiKind): void {
    const cache = this.#cache;
    const stopped = new AbortController();
    cache.kinds.set(name, kind);
    cache.gaps.set(name, loading(name));
    const informer = new Informer({
      connect: this.#connect,
      kind,
      full: READ_IN_FULL.includes(kind.type),
      signal: AbortSignal.any([this.#signal, stopped.signal]),
      keep: (object) => {
        if (kind.type === CRD) this.#noteDefinition(object.name);
        return toCached(object);
      },
      onChange: (before, after) => {
        if (!stopped.signal.aborted) cache.update(kind, before, after);
      },
      onState: (error) => {
        if (stopped.signal.aborted) return;
        // An aggregated API may not allow watches. The informer then lists it every half minute.
        if (!error || hasStatus(error, 405)) return void cache.gaps.delete(name);
        // A change to a CRD ends its watches, and the informer lists the kind again at once.
        if (hasStatus(error, 410)) return void cache.gaps.set(name, loading(name));
        // Its CRD has been deleted, or no longer serves this version.
        if (hasStatus(error, 404)) this.#wake.abort();
        const reason = `The guard cannot watch ${name}: ${brief(error)}`;
        if (cache.gaps.get(name)?.reason !== reason) this.#onTrouble(reason);
        cache.gaps.set(name, { reason, loading: false });
      },
    });
    const stop = () => {
      stopped.abort();
      for (const cached of informer.objects.values()) cache.update(kind, cached, undefined);
      for (const each of [cache.kinds, cache.gaps, this.#watches]) each.delete(name);
    };
    this.#watches.set(name, { kind, stop });
  }

  /** A CRD is changed when it is established, when its versions change, and before it goes. */
  #noteDefinition(name: string): void {
    this.#settleUntil = Date.now() + SETTLING.forMs;
    this.#wake.abort();
    if (this.#watches.has(name)) return;
    this.#expected.set(name, this.#settleUntil);
    this.#cache.gaps.set(name, loading(name));
  }
}

function loading(name: string) {
  return { reason: `The guard is still listing ${name}.`, loading: true };
}

function brief(error: unknown): string {
  return shorten(messageOf(error), 160);
}
