import { jest } from '@jest/globals';
import { namespace } from '../../../infra/lab/manifests.ts';
import { Refused } from '../../../model/errors.ts';
import { nextActions } from '../../../model/execution/next-actions.ts';
import { situationOf } from '../../support/planning.ts';

const [takeSnapshot, requireStillExpired, perform] = [jest.fn(), jest.fn(), jest.fn()];
jest.unstable_mockModule('../../../activities/snapshot/take.ts', () => ({
  takeSnapshot,
  refreshSnapshot: jest.fn(),
}));
jest.unstable_mockModule('../../../activities/teardown/still-expired.ts', () => ({
  requireStillExpired,
}));
jest.unstable_mockModule('../../../activities/runs/perform.ts', () => ({ perform }));
const { execute } = await import('../../../activities/teardown/execute.ts');

test('an extension that is made while a dry run waits for a webhook still stops the deletion', async () => {
  let extended = false;
  const api = { call: async () => void (extended = true) };
  takeSnapshot.mockResolvedValue([]);
  perform.mockResolvedValue([]);
  requireStillExpired.mockImplementation(async () => {
    if (extended) throw new Refused('It was extended.');
  });
  const situation = situationOf([namespace('pr-1')]);
  const teardown = { ...situation, request: { requestedAt: '2020-01-01T00:00:00Z' } };

  const executed = execute({}, teardown, { ...situation, api }, nextActions(situation).actions);

  await expect(executed).rejects.toThrow('It was extended.');
  expect(perform).not.toHaveBeenCalled();
});
