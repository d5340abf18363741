import { messageOf } from '../model/errors.ts';
import { decodeText } from '../model/input/decode.ts';
import { Problem } from './problem.ts';

export const BODY_LIMIT = 64 * 1024;

/** Undefined for an empty body, whatever its content type. */
export function parseBody(bytes: Uint8Array, contentType = ''): unknown {
  if (bytes.length === 0) return undefined;
  // A web page can send other types to any site without asking first.
  if (!/^application\/json\s*(;|$)/i.test(contentType)) {
    throw new Problem(415, 'Content-Type: must be application/json');
  }
  try {
    return JSON.parse(decodeText(bytes));
  } catch (error) {
    const cause = error instanceof SyntaxError ? 'is not valid JSON: ' : '';
    throw new Problem(400, `body: ${cause}${messageOf(error)}`);
  }
}
