// Two Temporals on one database would corrupt it, so one that outlived its server is stopped.
import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';

const STOP_TIMEOUT_MS = 10_000;

/**
 * Call this only with the dataDir locked. `signature` is the start of the command line, with the
 * database's path and random id: a remembered pid would prove nothing, as pids are reused.
 */
export async function stopLeftovers(signature: string[]): Promise<number[]> {
  const find = () => processesWith(` ${signature.join(' ')} `);
  const leftovers = find();
  for (const pid of leftovers) {
    try {
      process.kill(pid, 'SIGKILL');
    } catch {
      // Gone already, or another user's: the wait below tells which.
    }
  }
  const deadline = Date.now() + STOP_TIMEOUT_MS;
  for (let left = leftovers; left.length > 0; left = find()) {
    if (Date.now() > deadline) {
      throw new Error(`An earlier Temporal (pid ${left.join(', ')}) cannot be stopped.`);
    }
    await sleep(50);
  }
  return leftovers;
}

export function processesWith(text: string): number[] {
  return commandLines().flatMap(([pid, command]) => (command.includes(text) ? [pid] : []));
}

function commandLines(): [pid: number, command: string][] {
  // Windows ends a process's children with it.
  if (process.platform === 'win32') return [];
  if (process.platform !== 'linux') {
    const table = execFileSync('ps', ['-axww', '-o', 'pid=,args='], { maxBuffer: Infinity });
    return String(table)
      .split('\n')
      .map((line) => [parseInt(line, 10), line]);
  }
  const pids = readdirSync('/proc').filter((name) => /^\d+$/.test(name));
  return pids.map((pid) => {
    try {
      return [Number(pid), readFileSync(`/proc/${pid}/cmdline`, 'utf8').replaceAll('\0', ' ')];
    } catch {
      return [Number(pid), ''];
    }
  });
}
