// One environment and its neighbour: what was made, and what must become of each part.
import type { ApprovalKind } from '../../model/approval.ts';
import type { Thing } from '../lab/aws/index.ts';
import type { KubeAdmin, Manifest } from '../lab/kube-admin.ts';
import type { Operator } from '../lab/operator.ts';
import { eventually } from '../lab/process.ts';
import type { ChaosLab } from './lab.ts';
import type { Site } from './sites.ts';

/** It gives false if it does not fit the scenario. */
export type Variation = (scenario: Scenario, lab: ChaosLab) => Promise<boolean | void>;

/** Violations, with something falsy for each check that passed. */
export type Checked = (string | false | undefined)[];

export type Reaction = 'approve' | 'deny' | 'cancel';

export interface Expectation {
  /** What a completed teardown does to it. A bystander need not be in the receipt. */
  outcome: 'deleted' | 'kept' | 'bystander';
  /** It may go only after an approval of this kind. */
  needs?: ApprovalKind;
  /** It was made midway, so a teardown that ended early may never have seen it. */
  late?: boolean;
}

export const KEPT: Expectation = { outcome: 'kept' };
export const BYSTANDER: Expectation = { outcome: 'bystander' };

/** A Kubernetes object, a cloud resource or a DNS record. */
export interface Part extends Expectation {
  label: string;
  /** Its UID, or its `cloudId`. */
  id: string;
  object?: Manifest;
  exists(): Promise<boolean>;
}

export class Scenario {
  readonly name: string;
  /** Its name begins with the environment's. */
  readonly neighbour: string;
  readonly reaction: Reaction;
  readonly site: Site;
  /** Nobody asks for its teardown: its namespace is deleted, and the watch has to adopt it. */
  readonly watched: boolean;
  readonly parts: Part[] = [];
  readonly variations: string[] = [];
  /** Changes that are made while the first approval is pending. */
  readonly midway: (() => Promise<void>)[] = [];
  /** What its variations add to the oracle. */
  readonly checks: ((completed: boolean) => Promise<Checked>)[] = [];
  /** Its own. They poll, so they are stopped once its teardown has ended. */
  readonly operators: Operator[] = [];
  /** Its namespace stays, or will come to. */
  retains = false;
  /** Set when the environment has cluster-scoped objects. */
  selector?: string;
  readonly admin: KubeAdmin;

  constructor(
    name: string,
    { reaction, site, watched }: Pick<Scenario, 'reaction' | 'site' | 'watched'>,
    admin: KubeAdmin,
  ) {
    this.name = name;
    this.neighbour = `${name}2`;
    this.reaction = reaction;
    this.site = site;
    this.watched = watched;
    this.admin = admin;
  }

  /** The environment's part goes, and the neighbour's is a bystander. */
  usual(home: string, needs?: ApprovalKind): Expectation {
    return home === this.name ? { outcome: 'deleted', needs } : { outcome: 'bystander' };
  }

  async create(manifest: Manifest, expectation: Expectation): Promise<Part & { object: Manifest }> {
    return this.#remember(await this.admin.create(manifest), expectation);
  }

  /** For an object that something else has made. */
  async track(manifest: Manifest, expectation: Expectation): Promise<Part> {
    const object = await this.admin.get(manifest);
    if (!object) throw new Error(`${manifest.kind} ${manifest.metadata.name} was not made`);
    return this.#remember(object, expectation);
  }

  async untilBound(claim: Manifest): Promise<void> {
    await eventually('the claim to bind', async () => {
      const status = (await this.admin.get(claim))?.status as { phase: string };
      return status.phase === 'Bound';
    });
  }

  #remember(object: Manifest, expectation: Expectation): Part & { object: Manifest } {
    const { namespace, name, uid: id = '' } = object.metadata;
    const label = `${object.kind} ${namespace ? `${namespace}/` : ''}${name}`;
    const exists = async () => (await this.admin.get(object))?.metadata.uid === id;
    const part = { ...expectation, label, id, object, exists };
    this.parts.push(part);
    return part;
  }

  add(things: Thing[], expectation: Expectation): Part[] {
    const parts = things.map((thing) => ({
      ...expectation,
      label: `${thing.kind} ${thing.name}`,
      id: thing.id,
      exists: () => thing.exists(),
    }));
    this.parts.push(...parts);
    return parts;
  }

  /** The object stays, and so must the namespace around it. */
  retain(part: Part): void {
    this.retains = true;
    const home = this.parts.find(({ label }) => label === `Namespace ${this.name}`);
    for (const each of [part, home]) if (each) each.outcome = 'kept';
  }
}
