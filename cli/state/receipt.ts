import { check } from '../../model/input/check.ts';
import { parseExact } from '../../model/state/json.ts';
import { Proof } from '../../model/state/receipt/proof.ts';
import { load } from './input.ts';

export function readReceipt(file: string): Promise<Proof> {
  return load(file, (text) => check(Proof, parseExact(text).value, 'not a receipt'));
}

export function fetchReceipt(id: string): Promise<Proof> {
  return Promise.reject(new Error(`Cannot fetch the receipt of ${id} yet. Use --receipt FILE.`));
}
