// A loopback stand-in for Google Cloud's APIs and sign-in. It runs in the calling process.
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { createFaults } from '../faults.ts';
import { answering, Refusal, type Answer, type Call, type Json } from '../json-api.ts';
import { removeFolder, scratchFolder } from '../process.ts';
import { compute, insert } from './compute.ts';
import { dns, seedZone } from './dns.ts';
import { gke } from './gke.ts';
import { project } from './project.ts';
import { seedCluster, type GkeOptions } from './seed-cluster.ts';
import { checkToken, signIn, writeCredentials } from './sign-in.ts';
import { notFound, PROJECT_ID } from './store.ts';
import { createWorld, type Route } from './world.ts';

export { runningOn, type LabGke } from './seed-cluster.ts';
export { LAB_GOOGLE_TOKEN } from './sign-in.ts';

const ROUTES: Route[] = [compute, gke, dns, project];

/** Compute and Cloud DNS give a reason such as `notFound`, and the newer APIs a status such as `NOT_FOUND`. */
function errorBody(code: number, reason: string, message: string) {
  const said = /^[A-Z_]+$/.test(reason) ? { status: reason } : { errors: [{ reason, message }] };
  return { error: { code, message, ...said } };
}

export type LabGcp = Awaited<ReturnType<typeof startGcp>>;

export async function startGcp() {
  const folder = scratchFolder('gcp');
  const world = createWorld();
  const { store, tuning, operations } = world;
  const faults = createFaults(errorBody);
  const calls: { method: string; path: string; status: number; api: string; at: number }[] = [];
  const apiOf = ({ path }: Call) => path.split('/')[1] ?? '';

  function admit(call: Call): void {
    checkToken(call);
    const [api, since] = [apiOf(call), Date.now() - 1000];
    const recent = calls.slice(-tuning.requestsPerSecond * 4).filter((it) => it.api === api);
    if (recent.filter(({ at }) => at > since).length >= tuning.requestsPerSecond) {
      throw new Refusal(api === 'compute' ? 403 : 429, 'rateLimitExceeded', 'Rate Limit Exceeded');
    }
    const projectId = /\/projects\/([^/:]+)/.exec(call.path)?.[1] ?? '';
    if (tuning.projects.includes(projectId)) return;
    if (api === 'compute') throw notFound(`projects/${projectId}`);
    throw new Refusal(
      403,
      'PERMISSION_DENIED',
      `Permission denied on resource project ${projectId}.`,
    );
  }

  function serve(call: Call): Answer {
    try {
      admit(call);
      for (const route of ROUTES) {
        const answer = route(world, call);
        if (answer) return answer;
      }
      throw new Refusal(501, 'notImplemented', `The lab has no ${call.method} ${call.path}.`);
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      return { status: error.status, body: errorBody(error.status, error.code, error.message) };
    }
  }

  const server = createServer(
    answering(async (call) => {
      const signedIn = signIn(call);
      if (signedIn) return signedIn;
      const given = await faults.around(call, () => serve(call));
      const { method, path } = call;
      calls.push({ method, path, status: given.status, api: apiOf(call), at: Date.now() });
      return given;
    }),
  );
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const endpoint = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;

  return {
    /** For `accounts` in the config. */
    account: {
      provider: 'gcp' as const,
      projectId: PROJECT_ID,
      budgetScale: 100,
      endpoint,
      credentialsFile: writeCredentials(folder, endpoint),
    },
    assets: world.assets,
    tuning,
    operations,
    cluster: (name: string, options?: GkeOptions) => seedCluster(world, name, options),
    zone: (domain: string, ownerId: string, name?: string) =>
      seedZone(store, domain, ownerId, name),
    /** Stores a Compute resource. A second one at the same path is a replacement, with a new id. */
    insert: (path: string, fields?: Json) => insert(store, path, fields),
    /** By path or link. It is the stored JSON itself: changing it changes the resource. */
    get: store.get,
    exists: (path: string) => store.get(path) !== undefined,
    remove: store.remove,
    /** Every call, in order, with the status that it got. */
    calls: () => [...calls],
    /** The same for changes alone, refused ones included. */
    writes: () =>
      calls.filter(({ method, path }) => method !== 'GET' && !/(\/wait|Permissions)$/.test(path)),
    inject: faults.inject,
    async stop() {
      server.closeAllConnections();
      await once(server.close(), 'close');
      removeFolder(folder);
    },
  };
}
