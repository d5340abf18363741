/** Something that a server runs. */
export interface Part {
  /** Rejects if the part fails for good. */
  ended?: Promise<unknown>;
  stop(): Promise<void> | void;
}

/** Parts that stop together, the last one started first. */
export class Parts {
  readonly #parts: Part[] = [];
  readonly #failure = Promise.withResolvers<unknown>();
  readonly #onStopError: (error: unknown) => void;
  #stopped: Promise<void> | undefined;

  constructor(onStopError: (error: unknown) => void) {
    this.#onStopError = onStopError;
  }

  /** Resolves with the error of the first part to fail. */
  get failure(): Promise<unknown> {
    return this.#failure.promise;
  }

  add<T extends Part>(part: T): T {
    this.#parts.push(part);
    part.ended?.catch(this.#failure.resolve);
    return part;
  }

  stop(): Promise<void> {
    return (this.#stopped ??= this.#stopInTurn());
  }

  async #stopInTurn(): Promise<void> {
    for (const part of this.#parts.toReversed()) {
      try {
        await part.stop();
      } catch (error) {
        this.#onStopError(error);
      }
    }
  }
}
