// Follows one cluster's namespaces, and checks each Terminating one when that falls due.
import pLimit from 'p-limit';
import type { ActivityContext } from '../activities/dependencies.ts';
import { Informer } from '../activities/kubernetes/informer.ts';
import { NAMESPACES, VOLUMES } from '../activities/kubernetes/paths.ts';
import { connect } from '../activities/runs/connect.ts';
import { considerAdoption, type Watching } from '../activities/stuck/adopt.ts';
import {
  forgetIdentities,
  recordedNamespaces,
  recordLastState,
} from '../activities/stuck/identities.ts';
import { limitedStarter } from '../activities/stuck/start.ts';
import type { Volume } from '../model/cloud/findings.ts';
import { settingsFor } from '../model/policy.ts';
import { stateOf } from '../model/stuck/volumes.ts';
import { isWatched, type TerminatingNamespace } from '../model/stuck/watch.ts';
import type { Logger } from './log.ts';

/** Listings that run together share their requests. */
const AT_ONCE = 50;
const TICK_MS = 500;
const MINUTE_MS = 60_000;

interface Listed {
  name: string;
  uid: string;
  since?: string;
  watched: boolean;
}

interface Tracked {
  namespace: TerminatingNamespace;
  firstSeenAt: number;
  dueAt: number;
  busy?: boolean;
  /** Another teardown covered it, and so answers for what it leaves in the cloud. */
  covered?: boolean;
}

/** Watches each cluster under `watch`, until the context's signal aborts. */
export function watchNamespaces(context: ActivityContext, taskQueue: string, log: Logger): void {
  const settings = context.config.watch;
  if (!settings) return;
  const start = limitedStarter(context, taskQueue);
  for (const cluster of new Set(settings.clusters))
    new NamespaceWatch({ context, settings, cluster, start }, log).start();
}

class NamespaceWatch {
  readonly #watching: Watching;
  readonly #log: Logger;
  readonly #informer: Informer<Listed>;
  readonly #tracked = new Map<string, Tracked>();
  readonly #limit = pLimit(AT_ONCE);

  constructor(watching: Watching, log: Logger) {
    const { context, cluster } = watching;
    this.#watching = watching;
    this.#log = log.child({ cluster });
    this.#informer = new Informer<Listed>({
      connect: () => connect(context, cluster),
      kind: NAMESPACES,
      // Not by a label selector, to which a removed label would look like a finished deletion.
      keep: (namespace) => ({
        name: namespace.name,
        uid: namespace.uid,
        since: namespace.deletedAt,
        watched: isWatched(namespace, context.config, cluster),
      }),
      // One that was never seen Terminating is no deletion: its cluster may have been replaced.
      onChange: (before, after) => {
        const { name = '', uid = '', since, watched } = after ?? before ?? {};
        if (since && (watched || this.#tracked.has(uid))) this.#track({ name, uid, since });
        this.#checkWhatIsDue();
      },
      onState: (err) => {
        if (err) this.#log.warn({ err }, 'Namespaces cannot be watched, so none is being adopted');
        else this.#log.info('Watching for Terminating namespaces');
        this.#checkWhatIsDue();
      },
      signal: context.signal,
    });
  }

  start(): void {
    const timer = setInterval(() => this.#checkWhatIsDue(), TICK_MS);
    this.#watching.context.signal.addEventListener('abort', () => clearInterval(timer));
    this.#resume();
    const { context, cluster } = this.#watching;
    if (settingsFor(context.config, cluster).cloud) this.#watchVolumes();
  }

  #watchVolumes(): void {
    const { context, cluster } = this.#watching;
    const warn = (err: unknown) =>
      this.#log.warn({ err }, "A volume's deletion may go unrecorded, so its disk needs approval");
    const volumes: Informer<Volume> = new Informer({
      connect: () => connect(context, cluster),
      kind: VOLUMES,
      full: true,
      keep: stateOf,
      onChange: (last, now) => {
        // A new listing shows that a volume has gone, but not what was done to it first.
        if (!last || now || !volumes.synced) return;
        for (const [uid, { namespace }] of this.#tracked) {
          if (namespace.name === last.claim?.namespace)
            recordLastState(context.archive, cluster, uid, last).catch(warn);
        }
      },
      onState: (err) => err && warn(err),
      signal: context.signal,
    });
  }

  /** Picks up the namespaces that an earlier process saw, since they may have gone meanwhile. */
  #resume(): void {
    const { context, cluster } = this.#watching;
    recordedNamespaces(context.archive, cluster).then(
      (namespaces) => namespaces.forEach((namespace) => this.#track(namespace)),
      (err: unknown) => {
        this.#log.warn({ err }, 'The deletions that were seen earlier could not be read');
        if (!context.signal.aborted) setTimeout(() => this.#resume(), MINUTE_MS).unref();
      },
    );
  }

  #track(namespace: TerminatingNamespace): void {
    const known = this.#tracked.get(namespace.uid);
    if (known) known.dueAt = 0;
    else this.#tracked.set(namespace.uid, { namespace, firstSeenAt: Date.now(), dueAt: 0 });
  }

  #checkWhatIsDue(): void {
    // Until it is synced, a namespace's absence proves nothing.
    if (!this.#informer.synced) return;
    for (const tracked of this.#tracked.values()) {
      if (tracked.busy || tracked.dueAt > Date.now()) continue;
      tracked.busy = true;
      void this.#limit(() => this.#check(tracked));
    }
  }

  async #check(tracked: Tracked): Promise<void> {
    const { context, cluster } = this.#watching;
    const { name, uid } = tracked.namespace;
    // The longer that it has been tracked, the less often it is worth checking.
    const backoffMs = Math.min(15 * MINUTE_MS, 1000 + (Date.now() - tracked.firstSeenAt) / 2);
    // A change that arrives during this check resets it, and so gets a check of its own.
    tracked.dueAt = Infinity;
    let waitMs = 0;
    try {
      if (context.signal.aborted || !this.#informer.synced) return;
      const listed = this.#informer.objects.get(uid);
      const outcome =
        listed?.watched === false || (!listed && tracked.covered)
          ? ({ state: 'settled' } as const)
          : await considerAdoption(this.#watching, tracked.namespace, !listed);
      tracked.covered = outcome.state === 'covered';
      waitMs = outcome.state === 'waiting' ? outcome.ms : backoffMs;
      if (outcome.state !== 'settled' || tracked.dueAt === 0) return;
      await forgetIdentities(context.archive, cluster, uid);
      this.#tracked.delete(uid);
    } catch (err) {
      if (!context.signal.aborted)
        this.#log.warn(
          { namespace: name, err },
          'A Terminating namespace could not be checked for adoption',
        );
      waitMs = backoffMs;
    } finally {
      tracked.dueAt = Math.min(tracked.dueAt, Date.now() + waitMs);
      tracked.busy = false;
    }
  }
}
