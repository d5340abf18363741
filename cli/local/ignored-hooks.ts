import { readFileSync } from 'node:fs';
import { decodeText } from '../../model/input/decode.ts';
import { parseTree } from '../../model/input/yaml-tree.ts';
import { clean, note } from '../output.ts';

/** `--context` takes no config, so that a folder's unwind.yaml cannot run commands unasked. */
export function warnOfIgnoredHooks(file = process.env.UNWIND_CONFIG || 'unwind.yaml'): void {
  if (!hasHooks(file)) return;
  note([`With --context, the hooks in ${clean(file)} are not run. They need \`unwind serve\`.`]);
}

function hasHooks(file: string): boolean {
  try {
    const config = parseTree(decodeText(readFileSync(file))) as { hooks?: unknown };
    return Array.isArray(config.hooks) && config.hooks.length > 0;
  } catch {
    // The command does not use the file, so it may be missing or broken.
    return false;
  }
}
