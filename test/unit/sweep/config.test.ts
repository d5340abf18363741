import { check } from '../../../model/input/check.ts';
import { Config } from '../../../worker/config.ts';

const clusters = { preview: { inCluster: true } };
const janitor = (more) =>
  check(Config, { clusters, janitor: { clusters: ['preview'], ...more } }).janitor;
const sink = (settings) => check(Config, { notifications: { sinks: { a: settings } } });

test.each([
  '0 2 * * *',
  '*/15 1-5,22 * JAN-mar mon-FRI',
  '0 0 0 1 1 * 2099',
  '*/5 * * * * * *',
  '@daily',
  '@every 6h',
])('%s is a schedule', (schedule) =>
  expect(janitor({ schedule })).toMatchObject({ schedule, timezone: 'UTC', maxPerRun: 50 }),
);

test.each([
  ...[
    '',
    'nightly',
    '0 2 * *',
    '0 24 * * *',
    '0 2 0 * *',
    '0 2 * * funday',
    '5-1 * * * *',
    '*/0 * * * *',
    '0 0 2 * * *',
    '@every 0s',
  ].map((schedule) => [{ schedule }, 'janitor.schedule']),
  ...['Mars/Olympus', '+01:00', 'Europe/berlin', ''].map((timezone) => [
    { timezone },
    'janitor.timezone',
  ]),
  [{ clusters: ['prod'] }, 'janitor.clusters[0]'],
  [{ clusters: [] }, 'janitor.clusters'],
  [{ accounts: ['dev'] }, 'janitor.accounts[0]'],
  [{ maxPerRun: 0 }, 'janitor.maxPerRun'],
  [{ rules: [{ selector: '', ttl: '1d' }] }, 'janitor.rules[0].selector'],
  [{ rules: [{ selector: 'tier!=', ttl: '1d' }] }, 'janitor.rules[0].selector'],
  [{ rules: [{ selector: 'a=b', ttl: '0d' }] }, 'janitor.rules[0].ttl'],
])('%j is refused, naming %s', (more, field) => expect(() => janitor(more)).toThrow(field));

test.each([
  [{ type: 'slack', url: 'ftp://example.com/hidden' }, 'url'],
  [{ type: 'slack', url: 'https://me:hidden@example.com/' }, 'url'],
  [{ type: 'slack', url: 'https://example.com/hidden', events: ['all'] }, 'events'],
  [{ type: 'webhook', url: 'https://example.com', secret: 'hidden' }, 'secret'],
])('the sink %j is refused without being quoted', (settings, field) => {
  expect(() => sink(settings)).toThrow(`notifications.sinks.a.${field}`);
  expect(() => sink(settings)).not.toThrow('hidden');
});
