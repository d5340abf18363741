import type { Readable } from 'node:stream';
import { KEPT_CHARACTERS } from '../../model/hooks/masking.ts';

/** Reads a stream of any length, and keeps only its end. */
export function keepEnd(stream: Readable): () => string {
  let kept = '';
  let cut = false;
  stream.setEncoding('utf8').on('data', (chunk: string) => {
    kept += chunk;
    if (kept.length < 2 * KEPT_CHARACTERS) return;
    kept = kept.slice(-KEPT_CHARACTERS);
    cut = true;
  });
  // The cut may have split a secret, whose rest would not be recognised.
  return () => (cut ? kept.replace(/^[^\n]{0,8192}/, '') : kept);
}
