import { hash } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { buffer } from 'node:stream/consumers';
import { gunzipSync } from 'node:zlib';
import { BadInput, messageOf } from '../../model/errors.ts';
import { decodeText } from '../../model/input/decode.ts';
import { readState } from '../../model/state/read.ts';
import type { State } from '../../model/state/state.ts';

export function loadState(file: string): Promise<State> {
  return load(file, (text) => readState(text, (content) => hash('sha256', content)));
}

/** Reads a file, or stdin for `-`, and puts its name in front of any complaint. */
export async function load<T>(file: string, parse: (text: string) => T): Promise<T> {
  try {
    return parse(textOf(await bytesOf(file)));
  } catch (error) {
    if (!(error instanceof BadInput)) throw error;
    throw new BadInput(`Cannot read ${file === '-' ? 'stdin' : file}: ${error.message}.`);
  }
}

async function bytesOf(file: string): Promise<Buffer> {
  try {
    const bytes = await (file === '-' ? buffer(process.stdin) : readFile(file));
    // Pulumi's file backend can compress its checkpoints.
    return bytes[0] === 0x1f && bytes[1] === 0x8b ? gunzipSync(bytes) : bytes;
  } catch (error) {
    throw new BadInput(messageOf(error));
  }
}

function textOf(bytes: Buffer): string {
  try {
    return decodeText(bytes);
  } catch (error) {
    throw new BadInput(`it is encrypted, truncated, or ${messageOf(error).replace(/^is /, '')}`);
  }
}
