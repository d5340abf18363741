// The commands that only read.
import type { RunState } from '../../model/run-state.ts';
import { drawInbox } from '../draw/approval.ts';
import { drawReceipt } from '../draw/receipt.ts';
import { drawRun, drawRuns } from '../draw/run.ts';
import { paint, show } from '../output.ts';
import { withSession, type SessionOptions } from '../session.ts';
import { collect, findRun, findTeardownThatDeleted, type RunKind } from './find.ts';

export interface ListOptions extends SessionOptions {
  kind: RunKind;
  name?: string;
  cluster?: string;
  state?: RunState;
  since?: string;
  limit: number;
  after?: string;
}

export function list(options: ListOptions): Promise<void> {
  const { kind, name, cluster, state, since, limit, after } = options;
  return withSession(options, 'read', async ({ api }) => {
    const page = await collect(api, kind, { name, cluster, state, since, limit, after });
    const more = page.next ? [paint('dim', `For older ones, add --after ${page.next}`)] : [];
    show(options, page, ({ items }) =>
      items.length > 0 ? [...drawRuns(items), ...more] : [`No ${kind}s were found.`],
    );
  });
}

export function status(id: string, options: SessionOptions & { wait?: boolean }): Promise<void> {
  return withSession(options, options.wait ? 'work' : 'read', async (session) => {
    const run = await findRun(session.api, id);
    if (!options.wait) return show(options, run, () => drawRun(run, session.flags));
    const { follow } = await import('../follow/follow.ts');
    await follow(session, run, { ...options, pastHeld: true });
  });
}

export function approvals(options: SessionOptions): Promise<void> {
  return withSession(options, 'read', async ({ api, flags }) => {
    show(options, await api.approvals(), (pending) => drawInbox(pending, flags));
  });
}

export function receipt(id: string, options: SessionOptions & { all?: boolean }): Promise<void> {
  return withSession(options, 'read', async ({ api }) => {
    const found = await api.receipt((await findTeardownThatDeleted(api, id)).id);
    show(options, found, () => drawReceipt(found, options.all));
  });
}
