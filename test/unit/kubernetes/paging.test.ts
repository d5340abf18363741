import { KubeError } from '../../../activities/kubernetes/api.ts';
import { NAMESPACES } from '../../../activities/kubernetes/paths.ts';
import { list } from '../../../activities/kubernetes/read.ts';

const page = (name, next?) => ({
  metadata: { continue: next },
  items: [{ metadata: { name, uid: name } }],
});
const EXPIRED = new KubeError(410, 'The provided continue parameter is too old');
function listed(...answers) {
  const call = async () =>
    answers[0] === EXPIRED ? Promise.reject(answers.shift()) : answers.shift();
  return list({ call }, NAMESPACES).then((objects) => objects.map(({ name }) => name));
}

test('a listing whose token expires starts again, and keeps nothing of its first try', async () => {
  expect(await listed(page('old', '1'), EXPIRED, page('a', '2'), page('b'))).toEqual(['a', 'b']);
});

test('if it expires again it fails, and is never taken to be complete', async () => {
  await expect(listed(page('a', '1'), EXPIRED, page('a', '2'), EXPIRED)).rejects.toBe(EXPIRED);
});
