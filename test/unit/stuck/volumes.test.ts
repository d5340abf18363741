import { boundVolume, claim } from '../../../infra/lab/manifests.ts';
import { askAboutUnconfirmed, recallVolume, stateOf } from '../../../model/stuck/volumes.ts';
import { objectOf } from '../../support/planning.ts';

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
