import type { WakeCondition } from '../../model/execution/wake-conditions.ts';
import {
  joinStates,
  watchedStateOf,
  type WatchedState,
} from '../../model/execution/watched-state.ts';
import type { ClusterRef } from '../../model/spec.ts';
import { matchesPattern } from '../../model/text.ts';
import { hasStatus, type KubeApi } from '../kubernetes/api.ts';
import { Informer } from '../kubernetes/informer.ts';

/** A watch outlives its last subscriber, since a teardown that wakes often waits again. */
const LINGER_MS = 30_000;

export interface Subscription {
  /** To compare with the condition's `seen`. Undefined while the watch is not synced. */
  state(): string | undefined;
  close(): void;
}

export interface WatchOptions {
  connect: (cluster: ClusterRef) => Promise<KubeApi>;
  /** Called once when a watch begins to fail. */
  onFailure: (message: string, error: unknown) => void;
  signal: AbortSignal;
}

/** One watch for each kind and cluster, however many teardowns wait on it. */
export class SharedWatches {
  readonly #options: WatchOptions;
  readonly #watches = new Map<string, KindWatch>();

  constructor(options: WatchOptions) {
    this.#options = options;
  }

  /** `onChange` is called whenever the state may have changed. */
  subscribe(cluster: ClusterRef, condition: WakeCondition, onChange: () => void): Subscription {
    const { kind, full, key } = condition;
    const id = JSON.stringify([cluster, kind.apiVersion, kind.plural, full]);
    const watch =
      this.#watches.get(id) ??
      new KindWatch(cluster, condition, this.#options, () => this.#watches.delete(id));
    this.#watches.set(id, watch);
    return watch.subscribe(key, onChange);
  }
}

class KindWatch {
  readonly #informer: Informer<WatchedState>;
  readonly #states = new SetsByKey<string>();
  readonly #byKey = new SetsByKey<() => void>();
  readonly #byPattern = new SetsByKey<() => void>();
  readonly #stop: () => void;
  #linger?: NodeJS.Timeout;

  constructor(
    cluster: ClusterRef,
    { kind, full }: WakeCondition,
    { connect, onFailure, signal }: WatchOptions,
    onStop: () => void,
  ) {
    const unused = new AbortController();
    this.#stop = () => {
      unused.abort();
      onStop();
    };
    let failing = false;
    this.#informer = new Informer({
      connect: () => connect(cluster),
      kind,
      full,
      keep: watchedStateOf,
      onChange: (before, after) => this.#update(before, after),
      onState: (error) => {
        const failed = !!error && !isKindGone(error);
        if (failed && !failing)
          onFailure(`${kind.type} cannot be watched, so waiting teardowns only poll it`, error);
        failing = failed;
        if (!failed) notify([...this.#byKey.values(), ...this.#byPattern.values()]);
      },
      signal: AbortSignal.any([signal, unused.signal]),
    });
  }

  subscribe(key: string, onChange: () => void): Subscription {
    const isPattern = key.includes('*');
    const listeners = isPattern ? this.#byPattern : this.#byKey;
    clearTimeout(this.#linger);
    listeners.add(key, onChange);
    return {
      state: () => {
        if (isKindGone(this.#informer.error)) return joinStates([]);
        if (!this.#informer.synced) return undefined;
        const keys = isPattern
          ? [...this.#states.keys()].filter((each) => matchesPattern(each, key))
          : [key];
        return joinStates([
          ...new Set(keys.flatMap((each) => [...(this.#states.get(each) ?? [])])),
        ]);
      },
      close: () => {
        listeners.remove(key, onChange);
        if (this.#byKey.size + this.#byPattern.size > 0) return;
        clearTimeout(this.#linger);
        this.#linger = setTimeout(this.#stop, LINGER_MS).unref();
      },
    };
  }

  #update(before?: WatchedState, after?: WatchedState): void {
    before?.keys.forEach((key) => this.#states.remove(key, before.state));
    after?.keys.forEach((key) => this.#states.add(key, after.state));
    // Everyone is told at once when a listing is complete.
    if (!this.#informer.synced) return;
    const keys = [...(before?.keys ?? []), ...(after?.keys ?? [])];
    notify(keys.flatMap((key) => this.#byKey.get(key) ?? []));
    for (const [pattern, listeners] of this.#byPattern)
      if (keys.some((key) => matchesPattern(key, pattern))) notify([listeners]);
  }
}

/** A deleted CRD goes with its last instance. That is reason enough to list again, and no more. */
const isKindGone = (error: unknown): boolean => hasStatus(error, 404);

function notify(groups: Set<() => void>[]): void {
  for (const listeners of groups) for (const listener of listeners) listener();
}

class SetsByKey<T> extends Map<string, Set<T>> {
  add(key: string, value: T): void {
    this.set(key, (this.get(key) ?? new Set<T>()).add(value));
  }

  remove(key: string, value: T): void {
    const values = this.get(key);
    if (values?.delete(value) && values.size === 0) this.delete(key);
  }
}
