import type { Ending } from '../../model/execution/receipt.ts';

/** The store answered, and the document cannot be used. Reading it again will not change that. */
export class DamagedDocument extends Error {
  readonly key: string;

  constructor(key: string, problem: string) {
    super(`The archive document ${key} ${problem}.`);
    this.key = key;
  }
}

export class MissingDocument extends DamagedDocument {
  constructor(key: string) {
    super(key, 'is missing');
  }
}

/** Only this release cannot use it. During an upgrade, the next attempt may reach one that can. */
export class NewerDocument extends DamagedDocument {}

export function isPermanentDamage(error: unknown): boolean {
  return error instanceof DamagedDocument && !(error instanceof NewerDocument);
}

const MOST_NAMED = 3;

/** A run that could not read all of its own records does not claim to have completed. */
export function endingWithDamage({ state, message }: Ending, damaged: string[]): Ending {
  if (damaged.length === 0) return { state, message };
  const unsaid = damaged.filter((sentence) => !message.includes(sentence)).slice(0, MOST_NAMED);
  return {
    state: state === 'cancelled' ? state : 'failed',
    message: [message, ...unsaid].join(' '),
  };
}
