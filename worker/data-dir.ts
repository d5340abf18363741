import { mkdirSync, readFileSync, realpathSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import type { TemporalSettings } from '../model/config/temporal.ts';
import { BadInput, messageOf } from '../model/errors.ts';
import type { Part } from './part.ts';

const SQLITE_BUSY = 5;
const recordFile = (dataDir: string) => join(dataDir, 'server.json');

/** How to reach the server that holds a dataDir. A killed server leaves its record behind. */
export interface ServerRecord {
  version: 1;
  pid: number;
  url?: string;
  temporal?: TemporalSettings;
}

export class DataDirInUse extends Error {}

export interface DataDir extends Part {
  path: string;
  announce(record: Pick<ServerRecord, 'url' | 'temporal'>): void;
}

/**
 * SQLite is here only for its file lock, which Node has no other way to take. The kernel drops it
 * when the process dies, so there is no stale lock to judge or to wait out.
 */
export function lockDataDir(dataDir: string): DataDir {
  let lock: DatabaseSync | undefined;
  try {
    mkdirSync(dataDir, { recursive: true, mode: 0o700 });
    lock = new DatabaseSync(join(dataDir, 'lock'), { timeout: 250 });
    lock.exec('PRAGMA journal_mode = MEMORY; BEGIN EXCLUSIVE');
  } catch (error) {
    lock?.close();
    if ((error as { errcode?: number }).errcode !== SQLITE_BUSY) {
      throw new BadInput(`dataDir: ${dataDir} cannot be used: ${messageOf(error)}`);
    }
    const pid = readServerRecord(dataDir)?.pid;
    throw new DataDirInUse(
      `dataDir: ${dataDir} is locked: another Unwind is using it${pid ? ` (pid ${pid})` : ''}`,
    );
  }
  const file = recordFile(dataDir);
  const announce: DataDir['announce'] = (fields) => {
    const record: ServerRecord = { version: 1, pid: process.pid, ...fields };
    writeFileSync(`${file}.draft`, JSON.stringify(record), { mode: 0o600 });
    renameSync(`${file}.draft`, file);
  };
  announce({});
  return {
    path: realpathSync(dataDir),
    announce,
    stop() {
      rmSync(file, { force: true });
      lock.close();
    },
  };
}

export function readServerRecord(dataDir: string): ServerRecord | undefined {
  try {
    return JSON.parse(readFileSync(recordFile(dataDir), 'utf8')) as ServerRecord;
  } catch {
    return undefined;
  }
}
