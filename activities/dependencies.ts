import type { Client } from '@temporalio/client';
import type { Config } from '../model/config/config.ts';
import type { Archive } from './archive/archive.ts';
import type { Signer } from './archive/signer.ts';

/** What a worker gives its activities. Paths in `config` are absolute. */
export interface Dependencies {
  config: Config;
  archive: Archive;
  signer: Signer;
  temporal: Client;
}
