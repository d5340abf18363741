import { jest } from '@jest/globals';
import { AccountRequests } from '../../../activities/providers/requests.ts';

beforeEach(() => jest.useFakeTimers());
afterEach(() => jest.useRealTimers());

const answersAfter = (ms) => (signal) =>
  new Promise((resolve, reject) => {
    setTimeout(resolve, ms, 'answered');
    signal.addEventListener('abort', () => reject(new Error('aborted')));
  });
const NEVER = 3_600_000;

/** What each request has come to after `ms`. */
async function after(ms, requests) {
  const results = requests.map(() => 'waiting');
  requests.forEach((request, at) =>
    request.catch(({ message }) => message).then((result) => (results[at] = result)),
  );
  await jest.advanceTimersByTimeAsync(ms);
  return results;
}

test('a silent service is named with its account, however many requests queue behind it', async () => {
  const requests = new AccountRequests('dev');
  const send = () => requests.send('AWS EC2', undefined, answersAfter(NEVER));
  const message =
    'The request to AWS EC2 for the account dev timed out: no answer came within 8 s.';

  expect(new Set(await after(8001, Array.from({ length: 50 }, send)))).toEqual(new Set([message]));
  expect(await after(1, [requests.send('AWS EKS', undefined, answersAfter(0))])).toEqual([
    'answered',
  ]);
  await jest.advanceTimersByTimeAsync(120_000);
  expect(await after(8001, [send()])).toEqual([message]);
});

test('an account that answers late is given longer from then on', async () => {
  const requests = new AccountRequests('dev');
  const send = () => requests.send('AWS EC2', undefined, answersAfter(25_000));

  expect(await after(25_001, [send()])).toEqual([expect.stringContaining('timed out')]);
  expect(await after(25_001, [send()])).toEqual(['answered']);
});

test('time in the queue does not count, and one lost request does not fail the others', async () => {
  const requests = new AccountRequests('dev');
  const send = (ms) => requests.send('AWS EC2', undefined, answersAfter(ms));
  const [lost, ...others] = await after(40_000, [
    send(NEVER),
    ...Array.from({ length: 40 }, () => send(5000)),
  ]);

  expect(lost).toContain('timed out');
  expect(new Set(others)).toEqual(new Set(['answered']));
});

test("a caller's abort ends its request", async () => {
  const caller = new AbortController();
  const sent = new AccountRequests('dev').send('AWS EC2', caller.signal, answersAfter(NEVER));
  setTimeout(() => caller.abort(), 100);
  expect(await after(101, [sent])).toEqual(['aborted']);
});
