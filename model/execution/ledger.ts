import type { CloudFinding, Volume } from '../cloud/findings.ts';
import { isFinished, type HookRecord } from '../hooks/hook.ts';
import type { TaggedSummary } from '../cloud/tagged/resources.ts';
import type { Undo } from '../kubernetes/patch.ts';
import { Deletions } from '../planning/recreation.ts';
import { REFRESH } from '../planning/task.ts';
import type { Explained, Resource } from '../resource.ts';

/** In `noticed` while a teardown waits for a generator. That time does not count toward giving up. */
export const GENERATOR_WAIT = 'generator';

/** A write, recorded before it is sent, so that a crash cannot hide it from the receipt. */
export interface Act {
  id: string;
  type: 'delete' | 'force' | 'edit';
  target: Resource;
  finalizer?: string;
  approvalId?: string;
  change?: string;
  undo?: Undo;
  temporary?: boolean;
}

export interface ActResult {
  id: string;
  /**
   * `stale`: the target had changed or gone. `waiting`: the service cannot let go yet.
   * `rejected`: it said no. `final`: it said no for good. `unknown`: no clear answer came.
   */
  outcome: 'done' | 'stale' | 'waiting' | 'rejected' | 'final' | 'unknown';
  message?: string;
  memo?: Record<string, string>;
  /** The UIDs of a namespace's objects that Unwind deleted itself, after the namespace. */
  removed?: string[];
  /** Those that were marked to be kept too late. */
  retained?: Explained[];
}

/** The journal is append-only, so an activity that runs twice cannot undo what the other wrote. */
export interface JournalEntry {
  at: number;
  /** Things that must go, when first seen or seen again. */
  seen?: Resource[];
  /** UIDs that a listing has proven absent. */
  gone?: string[];
  /** UIDs that the snapshot has dealt with. */
  saved?: string[];
  /** For each of `saved`, an object's resourceVersion or a DNS record's digest. */
  savedVersions?: string[];
  /** The names of the snapshot's new parts, so that a lost one is noticed. */
  snapshotParts?: string[];
  /** What is to be kept, inside the environment or outside it. */
  spared?: Explained[];
  caveats?: string[];
  findings?: CloudFinding[];
  volumes?: Volume[];
  /** Objects that were to be kept, but that someone else's deletion of their namespace took. */
  marked?: Resource[];
  /** It replaces any earlier one. */
  tagged?: TaggedSummary;
  /** Troubles that must last a while before anyone is asked, when they start and when they pass. */
  noticed?: string[];
  passed?: string[];
  acts?: Act[];
  results?: ActResult[];
  hooks?: HookRecord[];
  /** The ids of edits that need no more undoing. */
  undone?: string[];
  /** For some of `undone`, a sentence on how the target was left. */
  undoNotes?: Record<string, string>;
}

export interface ActHistory {
  act: Act;
  firstAt: number;
  lastAt: number;
  attempts: number;
  successes: number;
  /** Attempts that are known to have changed nothing. */
  misses: number;
  last?: ActResult;
}

/** Whether it took effect, or may have: a reply can be lost after the write has happened. */
function mayHaveApplied({ attempts, misses }: ActHistory): boolean {
  return attempts > misses;
}

/** What a teardown has seen and done so far: the sum of its journal. */
export class Ledger {
  readonly seen = new Map<string, Resource>();
  readonly gone = new Set<string>();
  readonly saved = new Set<string>();
  readonly savedVersions = new Map<string, string | undefined>();
  readonly snapshotParts = new Set<string>();
  readonly spared = new Map<string, Explained>();
  readonly removedInBulk = new Set<string>();
  readonly caveats = new Set<string>();
  readonly undone = new Set<string>();
  readonly undoNotes = new Map<string, string>();
  readonly findings = new Map<string, CloudFinding>();
  readonly volumes = new Map<string, Volume>();
  readonly marked: Resource[] = [];
  readonly noticed = new Map<string, number>();
  readonly acts = new Map<string, ActHistory>();
  readonly hooks = new Map<string, HookRecord>();
  /** The UIDs that were seen before the first deletion. */
  readonly #original = new Set<string>();
  #deleting = false;
  tagged?: TaggedSummary;
  lastProgressAt = 0;
  lastForcedAt = 0;

  constructor(entries: JournalEntry[] = []) {
    for (const entry of entries) this.apply(entry);
  }

  apply({ at, ...entry }: JournalEntry): void {
    for (const resource of entry.seen ?? []) {
      this.seen.set(resource.uid, resource);
      this.gone.delete(resource.uid);
      // What is now to be deleted is no longer kept. What has simply gone must still be reported.
      if (this.spared.has(resource.uid) && !entry.gone?.includes(resource.uid))
        this.spared.delete(resource.uid);
      if (!this.#deleting) this.#original.add(resource.uid);
    }
    for (const uid of entry.gone ?? []) this.gone.add(uid);
    for (const resource of entry.spared ?? []) this.spared.set(resource.uid, resource);
    for (const caveat of entry.caveats ?? []) this.caveats.add(caveat);
    for (const id of entry.undone ?? []) this.undone.add(id);
    for (const [id, note] of Object.entries(entry.undoNotes ?? {})) this.undoNotes.set(id, note);
    for (const [index, uid] of (entry.saved ?? []).entries()) {
      this.saved.add(uid);
      this.savedVersions.set(uid, entry.savedVersions?.[index]);
    }
    for (const name of entry.snapshotParts ?? []) this.snapshotParts.add(name);
    if (entry.gone?.length || !this.lastProgressAt) this.lastProgressAt = at;
    for (const finding of entry.findings ?? []) this.#remember(finding, finding.memo);
    for (const volume of entry.volumes ?? []) this.volumes.set(volume.uid, volume);
    this.marked.push(...(entry.marked ?? []));
    this.tagged = entry.tagged ?? this.tagged;
    for (const id of entry.noticed ?? []) this.noticed.set(id, at);
    for (const id of entry.passed ?? []) this.noticed.delete(id);
    if (entry.passed?.includes(GENERATOR_WAIT)) this.lastProgressAt = at;
    for (const act of entry.acts ?? []) {
      this.#deleting ||= act.type === 'delete';
      const history = this.acts.get(act.id) ?? {
        act,
        firstAt: at,
        attempts: 0,
        successes: 0,
        misses: 0,
      };
      this.acts.set(act.id, {
        ...history,
        lastAt: at,
        attempts: history.attempts + 1,
        last: undefined,
      });
    }
    for (const result of entry.results ?? []) this.#settle(result, at);
    for (const record of entry.hooks ?? []) {
      // A worker that was given up for dead may still report on a hook that another has finished.
      if (!isFinished(this.hooks.get(record.target.uid))) this.hooks.set(record.target.uid, record);
      this.lastProgressAt = at;
    }
  }

  get deletions(): Deletions {
    return new Deletions(
      this.applied('delete').map(({ act }) => act.target),
      this.#original,
    );
  }

  /** Whether anything may have been changed, by a write or by a hook. A refresh only hastens a poll. */
  get hasActed(): boolean {
    return (
      this.applied().some(({ act }) => !act.id.startsWith(REFRESH)) ||
      this.hooks.values().some(({ attempts }) => attempts > 0)
    );
  }

  applied(type?: Act['type']): ActHistory[] {
    return [...this.acts.values()].filter(
      (history) => (!type || history.act.type === type) && mayHaveApplied(history),
    );
  }

  #settle(result: ActResult, at: number): void {
    const history = this.acts.get(result.id);
    if (!history) return;
    history.last = result;
    for (const uid of result.removed ?? []) this.removedInBulk.add(uid);
    for (const resource of result.retained ?? []) this.spared.set(resource.uid, resource);
    const finding = this.findings.get(history.act.target.uid);
    if (finding && result.memo) this.#remember(finding, result.memo);
    if (['stale', 'rejected', 'final'].includes(result.outcome)) history.misses++;
    if (result.outcome !== 'done') return;
    if (history.successes++ === 0) this.lastProgressAt = at;
    if (history.act.type === 'force') this.lastForcedAt = at;
  }

  #remember(finding: CloudFinding, memo: CloudFinding['memo']): void {
    const earlier = this.findings.get(finding.resource.uid)?.memo;
    this.findings.set(finding.resource.uid, {
      ...finding,
      memo: (earlier ?? memo) && { ...earlier, ...memo },
    });
  }
}
