import { ArmError, detailIn, isNotFound } from '../../../activities/providers/azure/errors.ts';

const errorOf = (status, body) => new ArmError('GET /x', status, detailIn({ status, body }));

test("a gateway's plain answer is quoted, and its 404 shows no absence", () => {
  const error = errorOf(404, 'Blocked by\npolicy');
  expect([error.message, isNotFound(error)]).toEqual([
    'GET /x failed: HTTP 404 Blocked by policy',
    false,
  ]);
});

test("Azure's own code and message are quoted", () => {
  expect(errorOf(409, { error: { code: 'InUse', message: 'By nic-1.' } }).message).toBe(
    'GET /x failed: InUse: By nic-1.',
  );
});
