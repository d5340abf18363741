import { boundVolume, claim, configMap, namespace, service } from '../../../infra/lab/manifests.ts';
import { askAboutMarked, markedIn } from '../../../model/stuck/marks.ts';
import { askAboutUnconfirmed, recallVolume, stateOf } from '../../../model/stuck/volumes.ts';
import { ago, objectOf, situationOf } from '../../support/planning.ts';

const state = (policy, metadata = {}) =>
  stateOf(objectOf(boundVolume(claim('pr-1/data', { uid: 'claim' }), policy, 'vol-1', metadata)));
const first = state('Delete');
const disk = (volume) => ({
  decision: 'delete',
  owners: [{ kind: 'PersistentVolume', name: volume }],
});
const asked = (volumes) =>
  askAboutUnconfirmed([disk(first.name), disk('other')], volumes).map(({ needs }) => needs?.kind);

test('the disk of a volume that was seen to go unchanged needs nobody', () => {
  const volume = recallVolume(first, state('Delete'));
  expect(volume.decision).toBe('goes');
  expect(asked([volume])).toEqual([undefined, undefined]);
});

test('the disk of a volume that went unseen needs approval', () => {
  expect(asked([recallVolume(first, undefined)])).toEqual(['delete-unproven', undefined]);
});

test.each([
  ['set to Retain', first, state('Retain')],
  ['labelled unwind/retain', first, state('Delete', { labels: { 'unwind/retain': 'true' } })],
  ['labelled unwind/protect', first, state('Delete', { labels: { 'unwind/protect': 'true' } })],
  ['kept at first', state('Retain'), first],
])('the disk of a volume that was %s stays', (_, earlier, last) => {
  expect(recallVolume(earlier, last).decision).toBe('stays');
});

describe.each([
  { labels: { 'unwind/retain': 'true' } },
  { labels: { 'unwind/protect': 'true' } },
  { annotations: { 'helm.sh/resource-policy': 'keep' } },
])('once its namespace has taken an object with %j', (mark) => {
  const balancer = { decision: 'delete', owners: [{ kind: 'Service', name: 'web' }] };
  test.each([
    ['its disk', claim('pr-1/data', mark), [true, false, false]],
    [
      'its load balancer',
      { ...service('pr-1/web'), metadata: { ...service('pr-1/web').metadata, ...mark } },
      [false, false, true],
    ],
    ['nothing else', configMap('pr-1/settings', mark), [false, false, false]],
  ])('%s needs approval', (_, object, expected) => {
    const going = namespace('pr-1', { uid: 'old', deletionTimestamp: ago(1) });
    const { refusals } = situationOf([going, object], { spec: { terminating: ['old'] } }).plan;
    const findings = [disk(first.name), disk('other'), balancer];
    const asking = askAboutMarked(findings, [first], markedIn(refusals));
    expect(asking.map(({ needs }) => !!needs)).toEqual(expected);
  });
});
