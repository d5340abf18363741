import type { Run, UnwindClient } from '../../api/client.ts';
import { WATCH_REQUESTER } from '../../model/stuck/adoption.ts';
import { count } from '../../model/text.ts';
import { titleOf } from '../draw/run.ts';
import { EXIT, exitCodeOfState } from '../exit.ts';
import { followToOutcome } from '../follow/follow.ts';
import { announceWait, narrator, note, printJson } from '../output.ts';
import { confirm, requireTerminal } from '../prompt.ts';
import type { Session } from '../session-types.ts';
import { withSession } from '../session.ts';
import type { DownOptions } from './down.ts';
import { collect } from './find.ts';
import {
  drawAdoption,
  isAllRefused,
  planAdoption,
  readStuckOptions,
  type Adoption,
} from './plan-stuck.ts';

/** Adopts every Terminating namespace that can be, and follows what an earlier call left open. */
export async function downStuck(name: string | undefined, options: DownOptions): Promise<void> {
  const asked = await readStuckOptions(name, options);
  await withSession(options, 'work', async (session) => {
    const { api, interrupted } = session;
    const say = narrator(options);
    const adoption = await planAdoption(api, asked).finally(announceWait('Planning…'));
    (options.yes ? say : note)([...drawAdoption(adoption, options.all), '']);
    if (!options.yes && !(await agrees(session, adoption, asked.cluster))) {
      note(['Nothing was deleted.']);
      if (options.output === 'json') printJson(adoption);
      if (!interrupted.aborted) process.exitCode = EXIT.failed;
      return;
    }

    const teardowns = await openAdoptions(api, asked.cluster);
    say(teardowns.map((each) => `${titleOf(each)} is already running.`));
    for (const { id, spec } of adoption.plans) {
      if (interrupted.aborted) return;
      const teardown = await api.tearDown({ ...spec, planId: options.yes ? undefined : id });
      say([`${titleOf(teardown)} has started.`]);
      teardowns.push(teardown);
    }
    for (const [index, teardown] of options.wait === false ? [] : teardowns.entries()) {
      teardowns[index] = await followToOutcome(session, teardown, options);
      if (interrupted.aborted) return;
    }
    if (options.output === 'json') printJson({ teardowns, skipped: adoption.skipped });
    const codes = teardowns.map(({ state }) => exitCodeOfState(state));
    if (isAllRefused(adoption)) codes.push(EXIT.refused);
    process.exitCode = Math.max(EXIT.done, ...codes);
  });
}

async function agrees({ interrupted }: Session, { plans }: Adoption, cluster: string) {
  if (plans.length === 0) return true;
  requireTerminal();
  const { length } = plans.flatMap(({ spec }) => spec.namespaces ?? []);
  return confirm(`Finish deleting ${count(length, 'namespace')} on ${cluster}?`, interrupted);
}

/** One may have outlived its namespaces, and still have work to do in the cloud. */
async function openAdoptions(api: UnwindClient, cluster: string): Promise<Run[]> {
  const pages = await Promise.all(
    (['running', 'awaiting-approval'] as const).map((state) =>
      collect(api, 'teardown', { cluster, state, limit: Infinity }),
    ),
  );
  const open = new Map(pages.flatMap(({ items }) => items).map((run) => [run.id, run]));
  return [...open.values()].filter(
    (run) => 'spec' in run && 'terminating' in run.spec && run.requestedBy !== WATCH_REQUESTER,
  );
}
