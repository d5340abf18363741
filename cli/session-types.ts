import type { UnwindClient } from '../api/client.ts';

/** What a command needs of a server that it starts itself. Only `work` resumes paused runs. */
export type Need = 'work' | 'read' | 'plan';

export interface Session {
  api: UnwindClient;
  /** What a suggested command needs in order to reach the same server, with a leading space. */
  flags: string;
  interrupted: AbortSignal;
  /** Whether the server is in this process, so that runs pause when the command ends. */
  isHost: () => boolean;
  /** Lets a server that was started only to read carry out work too. */
  resume(): Promise<void>;
  /** Rejects if the server in this process fails for good. */
  failure?: Promise<never>;
  close(): Promise<void>;
}
