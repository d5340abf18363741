// One story, in order: the schedule fires by itself, and a person is told of what sticks.
import { ScheduleNotFoundError } from '@temporalio/client';
import { configMap, namespace } from '../../../infra/lab/manifests.ts';
import { LAB_TOKENS } from '../../../infra/lab/unwind.ts';
import { Config } from '../../../worker/config.ts';
import { scheduleIdOf, syncSchedule } from '../../../worker/schedule.ts';
import { hasBrowser, useBrowser } from '../../support/browser.ts';
import { withTemporal } from '../../support/histories.ts';
import { startReceiver, WEBHOOK_SECRET } from '../../support/receiver.ts';
import { byName, expires, namesOf, PAST, patiently } from '../../support/sweeps.ts';
import { DEAD, useWorld } from '../../support/world.ts';

const PUBLIC_URL = 'https://unwind.example.com';
const [HOOK, SLACK, FLAKY] = ['/hook/hidden-path', '/slack/hidden-path', '/flaky/hidden-path'];
const inHours = (hours) => new Date(Date.now() + hours * 3_600_000).toISOString();
const SURVIVORS = {
  forever: { annotations: { 'janitor/ttl': 'forever' }, labels: { tier: 'preview' } },
  negative: { annotations: { 'janitor/ttl': '-1' } },
  conflicting: { annotations: { 'unwind/ttl': '1s' }, labels: { 'unwind/ttl': '7d' } },
  guarded: { ...expires(PAST), labels: { 'unwind/protect': 'true' } },
  // Read as local time in the server's zone, which is far to the east, this would have passed.
  soon: { annotations: { 'janitor/expires': inHours(3).slice(0, 16) } },
  later: { labels: { 'unwind/ttl': '2w' } },
};

const open = useBrowser();
let receiver, stuckId;
const world = useWorld(async () => {
  receiver = await startReceiver();
  receiver.answer = (path) => [path === FLAKY ? 503 : 204, { 'retry-after': '2' }];
  const webhook = (path) => ({ type: 'webhook', url: receiver.url + path, secret: WEBHOOK_SECRET });
  const config = async ({ admin }) => {
    await world.environment('a-stuck', expires(PAST));
    await admin.create(configMap('a-stuck/held', { finalizers: [DEAD] }));
    await world.environment('by-ttl', { annotations: { 'janitor/ttl': '1s' } });
    await admin.create(namespace('by-rule', { labels: { tier: 'preview' } }));
    await admin.patch(namespace('default'), { metadata: expires(PAST) });
    for (const [name, metadata] of Object.entries(SURVIVORS))
      await admin.create(namespace(name, metadata));
    return {
      publicUrl: PUBLIC_URL,
      janitor: {
        schedule: '*/8 * * * * * *',
        timezone: 'Europe/Berlin',
        clusters: ['preview'],
        finalizerTimeout: '1s',
        rules: [{ selector: 'tier=preview', ttl: '1s' }],
      },
      notifications: {
        remindEvery: '5s',
        sinks: {
          hook: webhook(HOOK),
          flaky: { ...webhook(FLAKY), events: ['teardown.ended'] },
          team: { type: 'slack', url: receiver.url + SLACK, events: ['approval.needed'] },
        },
      },
    };
  };
  return { config, env: { TZ: 'Pacific/Kiritimati' } };
});
afterAll(() => receiver.stop());

const events = (type, path = HOOK) => receiver.accepted(path).filter((one) => one.type === type);

test('the schedule removes the expired environments and no others', async () => {
  const { data: sweep } = await patiently('a summary', () => events('sweep.ended')[0]);

  expect(sweep).toMatchObject({ state: 'completed', trigger: 'schedule', requestedBy: 'janitor' });
  expect(sweep.url).toBe(`${PUBLIC_URL}/#/sweeps/${sweep.id}`);
  expect(byName(sweep.expired, 'state')).toEqual({
    'a-stuck': 'awaiting-approval',
    'by-rule': 'completed',
    'by-ttl': 'completed',
  });
  expect(namesOf(sweep.skipped)).toEqual(['conflicting', 'default', 'guarded', 'negative']);
  const ids = byName(sweep.expired, 'teardownId');
  stuckId = ids['a-stuck'];
  const teardown = await world.requester.run(ids['by-ttl']);
  expect(teardown.requestedBy).toBe('janitor');
  await world.expectGone(teardown);
  expect(await world.admin.get(namespace('by-rule'))).toBeUndefined();
  for (const name of [...Object.keys(SURVIVORS), 'default']) {
    expect([name, await world.admin.intact(namespace(name)), world.writes(name)]).toEqual([
      name,
      true,
      [],
    ]);
  }
});

test('the next night goes ahead, reports the waiting teardown, and warns of nothing twice', async () => {
  const { data: sweep } = await patiently('a second summary', () => events('sweep.ended')[1]);

  expect(sweep.expired).toMatchObject([{ name: 'a-stuck', teardownId: stuckId }]);
  expect(events('environments.expiring').map(({ data }) => namesOf(data.environments))).toEqual([
    ['soon'],
  ]);
});

test("a stuck one's notification has its link, is repeated, and leads to its approval on the page", async () => {
  await patiently('a reminder', () => events('approval.needed')[1] && receiver.accepted(SLACK)[0]);
  const [first, second] = events('approval.needed').map(({ data }) => data);
  const url = `${PUBLIC_URL}/#/teardowns/${stuckId}`;

  expect(first).toMatchObject({ name: 'a-stuck', kind: 'force-finalizer', url, reminder: 0 });
  expect(second).toEqual({ ...first, reminder: 1 });
  expect(JSON.stringify(receiver.accepted(SLACK)[0])).toContain(`<${url}|`);

  if (hasBrowser) {
    const page = await open(url.replace(PUBLIC_URL, world.server.url), {
      token: LAB_TOKENS.approver,
    });
    await page.getByLabel('Reason').fill('its controller is long gone');
    await page.getByRole('button', { name: /^Approve/ }).click();
  } else {
    await world.decide(first.teardownId, { id: first.approvalId });
  }
  await world.expectGone(await world.ended(stuckId));
  const ended = await patiently('word of its end', () =>
    events('teardown.ended').find(({ data }) => data.teardownId === stuckId),
  );
  expect(ended.data).toMatchObject({ state: 'completed', name: 'a-stuck', cluster: 'preview' });
  const reminders = `notify/approval.needed/${stuckId}/${first.approvalId}/hook`;
  await withTemporal(world.server, (temporal) => temporal.workflow.getHandle(reminders).result());
});

test('after an outage the missed sweep runs, and a receiver that was down gets its news', async () => {
  // A sweep that the outage cut off would go on afterwards, and stand in for the missed one.
  await withTemporal(world.server, (temporal) =>
    patiently('a moment between sweeps', async () => {
      const { info } = await temporal.schedule
        .getHandle(scheduleIdOf(world.server.temporal()))
        .describe();
      const soon = info.nextActionTimes[0] - Date.now() < 2000;
      const last = info.recentActions.at(-1);
      const current = Date.now() - last.scheduledAt < 6000;
      const { status } = await temporal.workflow
        .getHandle(last.action.workflow.workflowId)
        .describe();
      return !soon && current && status.name === 'COMPLETED';
    }),
  );
  await world.server.kill();
  const downAt = Date.now();
  await patiently('a time to be missed', () => Date.now() > downAt + 9000);
  const upAt = Date.now();
  receiver.answer = () => [204];
  await world.server.restart();

  await patiently('the retries', () => events('teardown.ended', FLAKY).length >= 3);
  const attempts = receiver.received.filter(({ path }) => path === FLAKY);
  expect(attempts.length).toBeGreaterThan(3);
  expect(new Set(attempts.map(({ id }) => id)).size).toBe(3);
  expect(new Set(attempts.map(({ json }) => json.type))).toEqual(new Set(['teardown.ended']));
  await withTemporal(world.server, (temporal) =>
    patiently('the missed sweep', async () => {
      const { info } = await temporal.schedule
        .getHandle(scheduleIdOf(world.server.temporal()))
        .describe();
      return info.recentActions.some(
        ({ scheduledAt }) => scheduledAt > downAt && scheduledAt < upAt,
      );
    }),
  );
});

test('every webhook is signed, and no URL or secret is in a history or the log', async () => {
  expect(receiver.received.filter(({ path, genuine }) => path !== SLACK && !genuine)).toEqual([]);
  const texts = [world.server.output()];
  await withTemporal(world.server, async (temporal) => {
    for await (const { workflowId, runId } of temporal.workflow.list()) {
      const history = await temporal.workflow.getHandle(workflowId, runId).fetchHistory();
      for (const event of history.events)
        texts.push(Buffer.from(event.constructor.encode(event).finish()).toString('latin1'));
    }
  });
  const all = texts.join('\n');
  expect(all).toContain('The sink flaky answered 503');
  expect([all.includes('hidden-path'), all.includes(WEBHOOK_SECRET)]).toEqual([false, false]);
});

test('the schedule follows the config, however many workers start at once', async () => {
  await withTemporal(world.server, async (temporal) => {
    const log = { info() {}, warn: (fields) => expect(fields).toBeUndefined() };
    const configOf = (janitor) =>
      Config.parse({
        clusters: { a: { inCluster: true } },
        janitor: janitor && { clusters: ['a'], ...janitor },
      });
    const sync = (config) =>
      Promise.all(
        [1, 2, 3].map(() => syncSchedule({ taskQueue: 'other' }, { config, temporal }, log)),
      );
    const handle = temporal.schedule.getHandle('unwind-janitor-other');
    const nextTime = async () => (await handle.describe()).info.nextActionTimes[0].toISOString();

    await sync(configOf({ schedule: '0 2 * * MON-FRI', timezone: 'Asia/Tokyo' }));
    expect(await nextTime()).toContain('T17:00');
    expect((await handle.describe()).policies.overlap).toBe('SKIP');

    await handle.pause();
    await sync(configOf({ schedule: '30 4 * * *' }));
    expect(await nextTime()).toContain('T04:30');
    expect((await handle.describe()).state.paused).toBe(true);

    const unknown = configOf({});
    unknown.janitor.timezone = 'Mars/Olympus';
    await expect(sync(unknown)).rejects.toThrow(/janitor.timezone: .*Mars/);

    await sync(configOf());
    await expect(handle.describe()).rejects.toThrow(ScheduleNotFoundError);
    await temporal.schedule.getHandle(scheduleIdOf(world.server.temporal())).describe();
  });
});
