import { createHash } from 'node:crypto';

/** Draws that depend only on their seed. */
export function randomFrom(seed: string) {
  let draws = 0;
  const next = () =>
    createHash('sha256').update(`${seed} ${draws++}`).digest().readUInt32BE() / 2 ** 32;
  const below = (limit: number) => Math.floor(next() * limit);
  return {
    below,
    chance: (probability: number) => next() < probability,
    pick: <T>(choices: readonly T[]) => choices[below(choices.length)] as T,
  };
}
export type Random = ReturnType<typeof randomFrom>;
