/** The user's input is wrong. The message names the field or file and the cause. */
export class BadInput extends Error {}

/** Going on would be unsafe, and trying again will not change that. */
export class Refused extends Error {}

export function messageOf(error: unknown): string {
  if (error instanceof AggregateError && !error.message) return messageOf(error.errors[0]);
  return error instanceof Error ? error.message : String(error);
}

/** A provider has answered, and its answer does not show whether the cluster exists. */
export class CannotTell extends Error {}
