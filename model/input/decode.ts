import { getBOMEncoding } from '@exodus/bytes/encoding-lite.js';
import { BadInput } from '../errors.ts';

const NOT_TEXT = 'is not UTF-8 text, or UTF-16 with a byte-order mark; save it as UTF-8';

/** The text of a file, without its byte-order mark and with `\n` line ends. */
export function decodeText(bytes: Uint8Array): string {
  let text;
  try {
    // The Encoding Standard's "decode", but strict: a replaced byte would corrupt a state file.
    text = new TextDecoder(getBOMEncoding(bytes) ?? 'utf-8', { fatal: true }).decode(bytes);
  } catch {
    throw new BadInput(NOT_TEXT);
  }
  if (text.includes('\0')) throw new BadInput(NOT_TEXT);
  return text.replace(/^\uFEFF+/, '').replace(/\r*\n|\r/g, '\n');
}
