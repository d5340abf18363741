// The team's hooks: one of each type, and a record of their runs that Unwind has no part in.
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { podSpec } from '../lab/manifests.ts';
import { scratchFolder } from '../lab/process.ts';

export const HOOKS_LABEL = 'chaos.example.com/hooks';
export const HOOK_JOB_IMAGE = 'lab.invalid/dump';

type Listener = (when: string) => Promise<void>;

export async function startHooks() {
  const folder = scratchFolder('hooks');
  const listeners = new Map<string, Listener>();
  const calls = new Set<string>();
  const server = createServer(({ url = '' }, reply) => {
    const [, name = '', when = ''] = url.split('/');
    if (calls.has(url)) return void reply.end();
    // Each hook's first attempt fails, once its listener has seen the state of the environment.
    void Promise.resolve(listeners.get(name)?.(when)).finally(() => {
      calls.add(url);
      reply.writeHead(500).end();
    });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const origin = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;

  const job = {
    template: { spec: podSpec({ containers: [{ name: 'dump', image: HOOK_JOB_IMAGE }] }) },
  };
  return {
    /** For `hooks` in the config. */
    settings: [
      { name: 'announce', when: 'before', http: { url: `${origin}/{{name}}/before` } },
      { name: 'dump', when: 'drained', job },
      { name: 'stack', when: 'drained', command: ['touch', join(folder, '{{name}}')] },
      { name: 'flags', when: 'after', http: { url: `${origin}/{{name}}/after` } },
    ].map((hook) => ({ ...hook, selector: HOOKS_LABEL, retries: 5 })),
    listen: (name: string, listener: Listener) => void listeners.set(name, listener),
    wasCalled: (name: string, when: string) => calls.has(`/${name}/${when}`),
    commandRan: (name: string) => existsSync(join(folder, name)),
    stop: () => server.close().closeAllConnections(),
  };
}
