// What goes wrong under a batch, beside the faults of the proxy before the API server.
import { setTimeout as sleep } from 'node:timers/promises';
import { WRITE_FAULTS, type ProviderFixture } from '../lab/providers/fixture.ts';
import type { Random } from './random.ts';

const REARM_MS = 1500;
const MOST_MS_BETWEEN_KILLS = 20_000;

/** Spoils a deletion at each provider, and then another, until the returned function is called. */
export function spoilCloudWrites(
  fixtures: Record<string, ProviderFixture>,
  random: Random,
  count: (fault: string) => void,
): () => void {
  const stops = Object.entries(fixtures).map(([name, fixture]) => {
    let fault = random.pick(WRITE_FAULTS);
    let armed = fixture.failWrite(fault);
    const rearm = () => {
      if (armed.hits() === 0) return;
      count(`${name} ${fault}`);
      armed.remove();
      armed = fixture.failWrite((fault = random.pick(WRITE_FAULTS)));
    };
    const timer = setInterval(rearm, REARM_MS);
    return () => (clearInterval(timer), rearm(), armed.remove());
  });
  return () => stops.forEach((stop) => stop());
}

interface Killing {
  /** Each kills a process, and starts it again. */
  victims: Record<string, () => Promise<void>>;
  kills: number;
  /** The share of the batch's teardowns that have ended. */
  progress: () => number;
  random: Random;
  count: (victim: string) => void;
}

/** Spreads the kills over the batch. None is killed twice before all have been killed once. */
export async function killProcesses({ victims, kills, progress, random, count }: Killing) {
  const spared = new Set<string>();
  for (let kill = 0; kill < kills; kill++) {
    const latest = Date.now() + MOST_MS_BETWEEN_KILLS;
    while (progress() < kill / kills && Date.now() < latest) await sleep(200);
    await sleep(500 + random.below(4000));
    if (progress() === 1) return;
    if (spared.size === 0) for (const name of Object.keys(victims)) spared.add(name);
    const victim = random.pick([...spared]);
    spared.delete(victim);
    count(victim.replace(/ \d/, ''));
    await victims[victim]?.();
  }
}
