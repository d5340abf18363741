import { jest } from '@jest/globals';
import { Problem } from '../../../api/problem.ts';
import { findTeardownThatDeleted } from '../../../cli/actions/find.ts';

const NOTHING = { deleted: [], changed: [] };
const SOMETHING = { deleted: [{ kind: 'Namespace', name: 'pr-1' }], changed: [] };

/** Finds among completed teardowns, newest first, which have these receipts or fail to give one. */
async function find(receipts: Record<string, object>) {
  using _notes = jest.spyOn(process.stderr, 'write').mockReturnValue(true);
  const items = Object.keys(receipts).map((id) => ({ id, cluster: 'preview', state: 'completed' }));
  const api = {
    list: async () => ({ items, next: null }),
    async receipt(id: string) {
      if (receipts[id] instanceof Problem) throw receipts[id];
      return receipts[id];
    },
  };
  return (await findTeardownThatDeleted(api, 'pr-1')).id;
}

test('a name passes over teardowns that deleted nothing', async () => {
  expect(await find({ latest: NOTHING, middle: NOTHING, oldest: SOMETHING })).toBe('oldest');
});

test('it fails when a receipt cannot be read just now, and takes no older teardown', async () => {
  const middle = new Problem(429, 'ci is over the limit.');
  await expect(find({ latest: NOTHING, middle, oldest: SOMETHING })).rejects.toBe(middle);
});

test('it does not pass over a teardown whose receipt is missing', async () => {
  const middle = new Problem(404, 'It ended with no receipt.');
  expect(await find({ latest: NOTHING, middle, oldest: SOMETHING })).toBe('latest');
});
