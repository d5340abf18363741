// All the ways to put things into the stand-in.
import type { World } from './deletes.ts';
import { seedAks, type AksOptions } from './seed-aks.ts';
import { basicSeeds } from './seed-resources.ts';

export function createSeeds(world: World) {
  const basic = basicSeeds(world.store);
  return {
    ...basic,
    aks: (name: string, options?: AksOptions) => seedAks(world, basic, name, options),
  };
}
