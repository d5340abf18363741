// Temporal is a stand-in here: a real one cannot be made to cancel at these exact moments.
import { jest } from '@jest/globals';
import * as temporal from '@temporalio/workflow';
import { Spec } from '../../../model/spec.ts';

const scope = { consideredCancelled: false };
const info = { historyLength: 0 };
const [startChild, continueAsNew] = [jest.fn(), jest.fn()];
const activities = { waitForFreeSlots: jest.fn(), endSweep: jest.fn(async () => ({})) };
jest.unstable_mockModule('@temporalio/workflow', () => ({
  ...temporal,
  CancellationScope: { current: () => scope, nonCancellable: (work) => work() },
  patched: () => true,
  proxyActivities: () => activities,
  workflowInfo: () => info,
  startChild,
  continueAsNew,
}));
const { sweep } = await import('../../../workflows/sweep.ts');

const spec = Spec.parse({ name: 'pr-1', cluster: 'preview' });
const cancel = () => void (scope.consideredCancelled = true);

async function sweepUntilCancelled(whileWaiting = () => {}) {
  activities.waitForFreeSlots.mockImplementation(async () => {
    if (scope.consideredCancelled) throw new temporal.CancelledFailure('Cancelled');
    whileWaiting();
    const request = { kind: 'teardown', id: 'td-1', spec };
    return { position: 1, teardowns: [{ request, state: 'to-start' }] };
  });
  await sweep({ id: 'sw-1' }, { position: 0, teardowns: [] });
  const [, , failure] = activities.endSweep.mock.lastCall;
  expect(failure).toBe('It was cancelled in Temporal.');
}

beforeEach(() => {
  jest.clearAllMocks();
  scope.consideredCancelled = false;
  info.historyLength = 0;
});

test('a sweep that is cancelled just as a slot comes free starts nothing more', async () => {
  await sweepUntilCancelled(cancel);

  expect(startChild).not.toHaveBeenCalled();
});

test('a long sweep that is cancelled while it starts a child does not continue as new', async () => {
  startChild.mockImplementationOnce(async () => {
    cancel();
    info.historyLength = 1000;
  });

  await sweepUntilCancelled();

  expect(continueAsNew).not.toHaveBeenCalled();
});
