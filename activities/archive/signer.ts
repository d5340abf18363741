import { createHmac, randomBytes, timingSafeEqual } from 'node:crypto';
import type { Decision, Question, SignedDecision } from '../../model/approval.ts';
import { doc, type Archive } from './archive.ts';

const keyDoc = doc<string>('signing-key', 'keys/signing');

/**
 * Anyone who can write to Temporal can send an Update, so a decision counts only with the API's
 * signature. It covers the run and the whole question, so it cannot be moved to other objects.
 */
export class Signer {
  readonly #archive: Archive;
  #key: string | undefined;

  constructor(archive: Archive, configuredKey?: string) {
    this.#archive = archive;
    this.#key = configuredKey;
  }

  async sign(runId: string, question: Question, decided: Decision): Promise<SignedDecision> {
    this.#key ??= await this.#archive.writeOnce(keyDoc, randomBytes(32).toString('hex'));
    const { decision, by, at, reason } = decided;
    const signature = createHmac('sha256', this.#key)
      .update(JSON.stringify([runId, question, decision, by, at, reason]))
      .digest('hex');
    return { decision, by, at, reason, signature };
  }

  async verify(runId: string, question: Question, signed: SignedDecision): Promise<boolean> {
    const expected = Buffer.from((await this.sign(runId, question, signed)).signature);
    const given = Buffer.from(String(signed.signature));
    return given.length === expected.length && timingSafeEqual(given, expected);
  }
}
