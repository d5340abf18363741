import { randomUUID } from 'node:crypto';
import { fstatSync, renameSync, rmSync, statSync, writeFileSync, type Stats } from 'node:fs';
import { resolve } from 'node:path';
import { BadInput, messageOf } from '../../model/errors.ts';
import { isBackendFile } from './backend-file.ts';
import { tried } from './tried.ts';

/** Throws unless `out` is new or a plain file, and is neither an input nor a backend's own. */
export function checkDestination(out: string, inputs: string[]): void {
  if (out === '-' || !out) throw new BadInput('--out needs a file: state is never printed.');
  if (isBackendFile(out)) {
    throw new BadInput(`--out ${out} belongs to a backend, which is never written. Name another.`);
  }
  const existing = statOf(out);
  if (!existing) return;
  if (!existing.isFile() || resolve(out).startsWith('/dev/std')) {
    throw new BadInput(`--out ${out} is not a plain file.`);
  }
  const isSame = (other?: Stats) => other?.dev === existing.dev && other.ino === existing.ino;
  if (inputs.some((input) => isSame(input === '-' ? fstatSync(0) : statOf(input)))) {
    throw new BadInput(`--out ${out} is the input, which is never edited. Name another file.`);
  }
}

/** A path that cannot be looked at fails later, when it is read or written, with the cause. */
function statOf(path: string): Stats | undefined {
  return tried(() => statSync(path));
}

/** Writes the whole file or none of it, readable by its owner alone. */
export function writeResult(out: string, text: string): void {
  const temporary = `${out}.${randomUUID()}.tmp`;
  try {
    writeFileSync(temporary, text, { mode: 0o600, flag: 'wx', flush: true });
    renameSync(temporary, out);
  } catch (error) {
    if (statOf(temporary)) rmSync(temporary);
    throw new BadInput(`Cannot write ${out}: ${messageOf(error).replace(temporary, out)}.`);
  }
}
