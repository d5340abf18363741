import { BadInput } from '../errors.ts';

/** The text of a UTF-8 or UTF-16 file, without its byte-order mark and with `\n` line ends. */
export function decodeText(bytes: Uint8Array): string {
  const text = decodeStrictly(bytes);
  if (text === undefined || text.includes('\0')) {
    throw new BadInput('is not UTF-8 or UTF-16 text; save it as UTF-8');
  }
  return text.replace(/^\uFEFF+/, '').replace(/\r*\n|\r/g, '\n');
}

function decodeStrictly(bytes: Uint8Array): string | undefined {
  try {
    return new TextDecoder(encodingOf(bytes), { fatal: true }).decode(bytes);
  } catch {
    return undefined;
  }
}

/** Without a mark, UTF-16 shows in its zero bytes: YAML and JSON both start with ASCII. */
function encodingOf([first, second]: Uint8Array): string {
  if ((first === 0xff && second === 0xfe) || (first !== 0 && second === 0)) return 'utf-16le';
  if ((first === 0xfe && second === 0xff) || first === 0) return 'utf-16be';
  return 'utf-8';
}
