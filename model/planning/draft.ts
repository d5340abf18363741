import { isClusterObject, type KubeObject } from '../kubernetes/object.ts';
import type { Phase, Refusal } from '../plan.ts';
import { explained, type Explained, type Resource } from '../resource.ts';
import type { Environment } from './environment.ts';
import type { AwaitedGenerator } from './generators.ts';
import { Graph } from './graph.ts';
import type { Kept } from './keeping.ts';
import { deleteId, deletion, type Gate, type Task } from './task.ts';

/** A plan while the rules are writing it. */
export class Draft {
  readonly env: Environment;
  readonly kept: Kept;
  readonly graph = new Graph();
  readonly refusals: Refusal[] = [];
  readonly generators: AwaitedGenerator[] = [];
  readonly notChecked: string[] = [];
  /** Like `notChecked`, but still true once the object that showed it has gone. */
  readonly caveats: string[] = [];
  /** Things outside the environment that bear on it, and stay. */
  readonly others = new Map<string, Explained>();
  /** Objects that one rule has settled, and that no other may give a step. */
  readonly settled = new Set<KubeObject>();

  constructor(env: Environment, kept: Kept) {
    this.env = env;
    this.kept = kept;
  }

  mayGo(object: KubeObject): boolean {
    return this.env.has(object) && !this.kept.has(object) && !this.settled.has(object);
  }

  get candidates(): KubeObject[] {
    return this.env.members.filter((object) => this.mayGo(object));
  }

  taskOf(object: Pick<Resource, 'uid'>): Task | undefined {
    return this.graph.get(deleteId(object));
  }

  /** Gives the object a step, unless it has one. No cascade is started that could go too far. */
  remove(object: KubeObject, phase: Phase, reason: string): Task {
    const existing = this.taskOf(object);
    if (existing) return existing;
    const { env, kept } = this;
    // A namespace's outside children, and those of what is going already, count as going with it.
    const releases = object.type !== 'Namespace' && !object.deletedAt;
    const staying = env.inventory
      .descendantsOf(object)
      .filter((child) => (releases && !env.has(child)) || kept.has(child));
    for (const child of staying.filter((other) => !env.has(other))) {
      this.leave(
        child,
        `It is outside the environment, so it is released from its owner ${object.name}.`,
      );
    }
    // Objects in any namespace can depend on a cluster-scoped one, and not all were read.
    const unseen = isClusterObject(object) && !env.inventory.searchedEverywhere;
    const orphan = staying.length > 0 || (unseen && !env.spec.deleteCluster);
    return this.graph.add(deletion(object, phase, reason, { orphan }));
  }

  leave(resource: Resource, reason: string): void {
    if (!this.others.has(resource.uid)) this.others.set(resource.uid, explained(resource, reason));
  }

  /** The step with which an object goes: its own, an owner's, or its namespace's. */
  stepThatDeletes(object: KubeObject): Task | undefined {
    const { inventory } = this.env;
    return [object, ...inventory.ancestorsOf(object), inventory.namespaceOf(object)]
      .map((each) => each && this.taskOf(each))
      .find(Boolean);
  }

  /** Call it once every step is there. A gate stops them all, so any can carry it. */
  gate(object: KubeObject, gate: Gate): void {
    const task = this.stepThatDeletes(object) ?? this.graph.tasks.at(-1);
    if (task) (task.gates ??= []).push(gate);
  }
}
