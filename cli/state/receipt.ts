import { check } from '../../model/input/check.ts';
import { parseExact } from '../../model/state/json.ts';
import { Proof } from '../../model/state/receipt/proof.ts';
import { withSession, type SessionOptions } from '../session.ts';
import { load } from './input.ts';

export function readReceipt(file: string): Promise<Proof> {
  return load(file, (text) => check(Proof, parseExact(text).value, 'not a receipt'));
}

/** Only the id is sent. Undefined when the user interrupts the call. */
export async function fetchReceipt(id: string, options: SessionOptions) {
  let proof: Proof | undefined;
  await withSession(options, 'read', async ({ api }) => {
    proof = check(Proof, await api.receipt(id), "the server's receipt");
  });
  return proof;
}
