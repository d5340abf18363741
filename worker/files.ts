import { readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, join, resolve } from 'node:path';
import { BadInput, messageOf } from '../model/errors.ts';

const CAUSES: Record<string, string> = {
  ENOENT: 'there is no such file',
  EISDIR: 'is a folder, not a file',
  EACCES: 'may not be read by this user',
};

/** Reads a file that the user named. */
export function readUserFile(path: string, label = path): Buffer {
  try {
    return readFileSync(path);
  } catch (error) {
    const cause = CAUSES[(error as NodeJS.ErrnoException).code ?? ''];
    throw new BadInput(`${label}: ${cause ?? messageOf(error)}`);
  }
}

/** Expands `~`, and resolves a relative path against `base`. */
export function absolutePath(path: string, base: string): string {
  return /^~($|[\\/])/.test(path) ? join(homedir(), path.slice(1)) : resolve(base, path);
}

/** The same for a list such as KUBECONFIG. */
export function absolutePaths(list: string, base: string): string {
  const paths = list.split(delimiter).filter(Boolean);
  return paths.map((path) => absolutePath(path, base)).join(delimiter);
}

/** Unwind's folder for this user, by the XDG convention. */
export function userFolder(kind: 'state' | 'cache'): string {
  const usual = kind === 'state' ? '~/.local/state' : '~/.cache';
  const root = process.env[`XDG_${kind.toUpperCase()}_HOME`] || usual;
  return join(absolutePath(root, homedir()), 'unwind');
}
