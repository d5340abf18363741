import { readFile } from 'node:fs/promises';
import { createSecureContext } from 'node:tls';
import type { GuardSettings } from '../../model/config/guard.ts';
import { BadInput, messageOf } from '../../model/errors.ts';
import type { Logger } from '../../worker/log.ts';

const CHECK_MS = 1000;

export interface KeyPair {
  cert: string;
  key: string;
}

export async function readKeyPair(settings: GuardSettings): Promise<KeyPair> {
  const read = (field: 'certFile' | 'keyFile') =>
    readFile(settings[field], 'utf8')
      .then((text) => text.trim() || Promise.reject(new Error('it is empty')))
      .catch((error: unknown) => {
        throw new BadInput(
          `guard.${field}: ${settings[field]} cannot be read: ${messageOf(error)}`,
        );
      });
  const pair = { cert: await read('certFile'), key: await read('keyFile') };
  try {
    createSecureContext(pair);
  } catch (error) {
    throw new BadInput(
      `guard.certFile: ${settings.certFile} and ${settings.keyFile} are not a PEM certificate and its key: ${messageOf(error)}`,
    );
  }
  return pair;
}

/** It polls, because the kubelet rotates a Secret by swapping a link, which file watches miss. */
export function followKeyPair(
  settings: GuardSettings,
  current: KeyPair,
  use: (pair: KeyPair) => void,
  log: Logger,
): NodeJS.Timeout {
  let trouble: string | undefined;
  const check = async () => {
    const pair = await readKeyPair(settings);
    trouble = undefined;
    if (pair.cert === current.cert && pair.key === current.key) return;
    use((current = pair));
    log.info('The guard has loaded a new certificate');
  };
  return setInterval(() => {
    check().catch((err: unknown) => {
      if (trouble !== messageOf(err)) log.warn({ err }, 'The guard keeps its old certificate');
      trouble = messageOf(err);
    });
  }, CHECK_MS);
}
