import type { Client } from '@temporalio/client';
import type { Config } from '../model/config/config.ts';
import type { Archive } from './archive/archive.ts';
import type { Signer } from './archive/signer.ts';
import type { Clouds } from './providers/clouds.ts';
import type { Clusters } from './kubernetes/access.ts';

/** What a worker gives its activities. Paths in `config` are absolute. */
export interface Dependencies {
  config: Config;
  archive: Archive;
  signer: Signer;
  temporal: Client;
  /** Tells this process's shared watches that a teardown has begun to wait. */
  onWaiting?: () => void;
}

/** What an activity works with. */
export interface ActivityContext extends Dependencies {
  clouds: Clouds;
  clusters: Clusters;
  /** Aborted when the run is cancelled or the worker stops. */
  signal: AbortSignal;
  /** Temporal tells of a cancellation only in its reply to one. */
  heartbeat?: () => void;
}
