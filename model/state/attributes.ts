import { isObject } from './json.ts';
import type { Entry } from './state.ts';

const PULUMI_SIGNATURE = '4dabf18193072939515e22adb298388d';

const parsedPaths = new Map<string, string[][]>();

/**
 * The first text found at one of the dotted paths, in Pulumi's spelling or Terraform's. It is for
 * comparing only. An encrypted secret reads as absent.
 */
export function attribute(entry: Entry, ...paths: string[]): string | undefined {
  for (const path of paths) {
    for (const values of entry.values) {
      for (const keys of spellingsOf(path)) {
        const found = opened(keys.reduce<unknown>(step, values));
        if (typeof found === 'string' && found) return found;
      }
    }
  }
  return undefined;
}

function spellingsOf(path: string): string[][] {
  let spellings = parsedPaths.get(path);
  if (!spellings) {
    const snake = path.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);
    spellings = [...new Set([path, snake])].map((spelling) => spelling.split('.'));
    // Terraform's `attributes_flat` has one key for the whole path.
    if (path.includes('.')) spellings.push([snake.replaceAll('.', '.0.')]);
    parsedPaths.set(path, spellings);
  }
  return spellings;
}

/** Terraform holds a nested block as a list of one. */
function step(value: unknown, key: string): unknown {
  const open = opened(value);
  const block: unknown = Array.isArray(open) ? open[0] : open;
  return isObject(block) ? block[key] : undefined;
}

/** The content of a secret that was exported with `--show-secrets`. */
function opened(value: unknown): unknown {
  if (!isObject(value) || !(PULUMI_SIGNATURE in value)) return value;
  try {
    return typeof value.plaintext === 'string' ? JSON.parse(value.plaintext) : undefined;
  } catch {
    return undefined;
  }
}
