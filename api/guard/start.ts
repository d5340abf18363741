import type { AddressInfo } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { ClusterFollower } from '../../activities/guard/follow-cluster.ts';
import { Clusters } from '../../activities/kubernetes/access.ts';
import { createClouds } from '../../activities/providers/clouds.ts';
import { connect } from '../../activities/runs/connect.ts';
import { parseAddress } from '../../model/config/address.ts';
import type { Config } from '../../model/config/config.ts';
import { Catalogue } from '../../model/controllers/finalizers.ts';
import { BadInput, messageOf } from '../../model/errors.ts';
import { GuardCache } from '../../model/guard/cache.ts';
import type { Logger } from '../../worker/log.ts';
import type { Part } from '../../worker/part.ts';
import { createGuardApp } from './app.ts';
import { followKeyPair, readKeyPair } from './certificate.ts';

/** A slow cluster must not keep the rest of the server from starting. */
const WARM_UP_MS = 10_000;

/** It listens at once, and returns when its cache is filled, or cannot be. */
export async function startGuard(config: Config, log: Logger): Promise<Part & { url: string }> {
  const settings = config.guard;
  if (!settings) throw new BadInput('guard: is required by `unwind guard`');
  const cache = new GuardCache(new Catalogue(config.controllers));
  const pair = await readKeyPair(settings);
  const app = createGuardApp(cache, settings.mode, pair, log);
  try {
    await app.listen({ ...parseAddress(settings.listen) });
  } catch (cause) {
    throw new Error(`guard.listen: cannot use ${settings.listen}: ${messageOf(cause)}`, { cause });
  }
  const rotation = followKeyPair(settings, pair, (next) => app.server.setSecureContext(next), log);

  const stopping = new AbortController();
  const { signal } = stopping;
  const access = {
    config,
    clouds: createClouds(config.accounts),
    clusters: new Clusters(),
    signal,
  };
  const warn = (reason: string) => log.warn(reason);
  void new ClusterFollower(cache, () => connect(access, settings.cluster), signal, warn).run();
  for (const until = Date.now() + WARM_UP_MS; cache.isLoading && Date.now() < until;)
    await sleep(50);

  const { port } = app.server.address() as AddressInfo;
  return {
    url: `https://${settings.listen.replace(/\d+$/, String(port))}/validate`,
    async stop() {
      stopping.abort();
      clearInterval(rotation);
      await app.close();
    },
  };
}
