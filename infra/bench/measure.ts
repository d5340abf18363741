import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import pLimit from 'p-limit';
import type { UnwindClient } from '../../api/client.ts';
import type { KubeAdmin, Manifest } from '../lab/kube-admin.ts';

const QUIET_REQUESTS = 10;

export function median(values: number[]): number {
  const sorted = values.toSorted((a, b) => a - b);
  const middle = (sorted.length - 1) / 2;
  return ((sorted[Math.floor(middle)] ?? NaN) + (sorted[Math.ceil(middle)] ?? NaN)) / 2;
}

export async function seconds(work: () => Promise<unknown>): Promise<number> {
  const start = performance.now();
  await work();
  return (performance.now() - start) / 1000;
}

/** The API server's own count, so it includes what a deletion makes the controller manager send. */
export async function requestsServed(admin: KubeAdmin, label = ''): Promise<number> {
  const metrics = await admin.request<string>('GET', '/metrics');
  return [...metrics.matchAll(/^apiserver_request_total\{.*\} (\S+)$/gm)]
    .filter(([line]) => line.includes(label))
    .reduce((sum, [, n]) => sum + Number(n), 0);
}

/** Linux only; NaN elsewhere. */
export const peakMemoryMiB = (pid: number) => statusMiB(pid, /VmHWM:\s*(\d+)/);
export const memoryMiB = (pid: number) => statusMiB(pid, /VmRSS:\s*(\d+)/);

function statusMiB(pid: number, field: RegExp): number {
  try {
    return Math.round(Number(field.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))?.[1]) / 1024);
  } catch {
    return NaN;
  }
}

function childrenOf(pid: number, thread = pid): number[] {
  const listed = readFileSync(`/proc/${pid}/task/${thread}/children`, 'utf8');
  return listed.match(/\d+/g)?.map(Number) ?? [];
}

function descendantsOf(pid: number): number[] {
  try {
    return readdirSync(`/proc/${pid}/task`)
      .flatMap((thread) => childrenOf(pid, Number(thread)))
      .flatMap((child) => [child, ...descendantsOf(child)]);
  } catch {
    return [];
  }
}

/** Until stopped, notes the peak memory of the programs that this process starts. Gives their sum. */
export function watchNewPrograms(): () => number {
  const old = new Set(childrenOf(process.pid));
  const peaks = new Map<number, number>();
  const sampling = setInterval(() => {
    for (const child of childrenOf(process.pid).filter((pid) => !old.has(pid))) {
      for (const pid of [child, ...descendantsOf(child)])
        peaks.set(pid, peakMemoryMiB(pid) || (peaks.get(pid) ?? 0));
    }
  }, 50);
  return () => {
    clearInterval(sampling);
    return [...peaks.values()].reduce((sum, peak) => sum + peak, 0);
  };
}

/** Makes the kernel count a server's peak from now. */
export function resetPeakMemory(pid: number): void {
  writeFileSync(`/proc/${pid}/clear_refs`, '5');
}

/** User and system time so far. Linux counts it in hundredths of a second. */
export function cpuSeconds(pid: number): number {
  const [user = NaN, system = NaN] = timesOf(pid);
  return (user + system) / 100;
}

/** Of this process and all that it has started, those that have ended included: the whole lab. */
export function labCpuSeconds(): number {
  const ticks = [process.pid, ...descendantsOf(process.pid)].flatMap((pid) => timesOf(pid));
  return ticks.reduce((sum, each) => sum + each, 0) / 100;
}

/** User and system time, of the process and then of its ended children. */
function timesOf(pid: number): number[] {
  try {
    const fields = readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ').at(-1)?.split(' ') ?? [];
    return fields.slice(11, 15).map(Number);
  } catch {
    return [];
  }
}

export async function createAll(admin: KubeAdmin, manifests: Manifest[]): Promise<void> {
  await pLimit(16).map(manifests, (manifest) => admin.create(manifest));
  // Lets the controllers catch up, so that seeding is not charged to the deletion.
  await sleep(manifests.length / 5);
  for (let busy = true; busy;) {
    const before = await requestsServed(admin);
    await sleep(1000);
    busy = (await requestsServed(admin)) - before > QUIET_REQUESTS;
  }
}

/** Follows a teardown's events until it ends or asks, and checks that it got where it should. */
export async function follow(
  client: UnwindClient,
  id: string,
  wanted = 'completed',
): Promise<void> {
  for await (const events of client.events(id)) {
    if (events.some(({ type, message }) => type === 'state' && message === 'awaiting-approval')) {
      if (wanted === 'awaiting-approval') return;
    }
  }
  const { state, message } = await client.run(id);
  if (state !== wanted) throw new Error(`${id} ended as ${state}: ${message}`);
}
