import { mkdtempSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { UnwindClient } from '../../api/client.ts';
import type { Service } from '../../api/service.ts';
import { DataDirInUse, readServerRecord } from '../../worker/data-dir.ts';
import { createLog } from '../../worker/log.ts';
import { announceWait } from '../output.ts';
import type { Need, Session } from '../session-types.ts';
import { localConfig } from './config.ts';
import { warnOfIgnoredHooks } from './ignored-hooks.ts';
import { contextFlags, findContext } from './kubeconfig.ts';

const HANDOVER_MS = 120_000;

/**
 * The first command for a context runs the server. Others use it, and one of them takes over when
 * it ends.
 */
export async function openLocalSession(
  { context, kubeconfig }: { context: string; kubeconfig?: string },
  need: Need,
  interrupted: AbortSignal,
): Promise<Session> {
  const { config, token } = await localConfig(findContext(context, kubeconfig));
  if (need !== 'read') warnOfIgnoredHooks();
  const log = createLog('info', join(config.dataDir, 'unwind.log'));
  // Planning needs a full worker, which on the usual database would resume paused teardowns.
  const scratch = need === 'plan' ? mkdtempSync(join(config.dataDir, 'plan-')) : undefined;
  const dataDir = scratch ?? config.dataDir;

  let service: Service | undefined;
  let paused = need === 'read';
  let closed = false;
  const failed = Promise.withResolvers<never>();
  const host = async () => {
    const { startService } = await import('../../api/service.ts');
    service = await startService('both', { ...config, dataDir }, log, {
      paused,
    });
    void service.failure.then(failed.reject);
    return service.url;
  };
  const visit = async (error: unknown) => {
    if (!(error instanceof DataDirInUse)) throw error;
    const url = readServerRecord(dataDir)?.url;
    return (
      url &&
      new UnwindClient({ url, token }).me().then(
        () => url,
        () => undefined,
      )
    );
  };
  const locate = async () => {
    const deadline = Date.now() + HANDOVER_MS;
    while (!closed && !interrupted.aborted && Date.now() < deadline) {
      const url = service?.url ?? (await host().catch(visit));
      if (url) return { url, token };
      await sleep(200);
    }
    throw new Error(`Another Unwind holds ${dataDir}, and has not answered.`);
  };

  const ready = announceWait('Starting…');
  let locating = locate();
  void locating.then(ready, ready);
  const close = async () => {
    closed = true;
    await Promise.allSettled([locating]);
    await service?.stop();
    if (scratch) rmSync(scratch, { recursive: true, force: true });
  };
  const endpoint = await locating.catch(async (error: unknown) => {
    await close();
    throw error;
  });
  const relocate = () => (locating = locating.then(locate, locate));
  return {
    api: new UnwindClient({ ...endpoint, relocate }),
    flags: contextFlags(context, kubeconfig),
    interrupted,
    isHost: () => service !== undefined,
    async resume() {
      paused = false;
      await service?.resume();
    },
    failure: failed.promise,
    close,
  };
}
