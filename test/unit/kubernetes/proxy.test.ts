import { proxyFor } from '../../../activities/proxy.ts';

const PROXY = 'http://proxy.test:3128';

test.each([
  ['https://api.corp.test', '', PROXY],
  ['https://api.corp.test', '*', undefined],
  ['https://api.corp.test', 'a.test, Corp.test', undefined],
  ['https://api.corp.test', 'orp.test', PROXY],
  ['https://api.corp.test', '*.corp.test', undefined],
  ['https://corp.test', '.corp.test', PROXY],
  ['https://corp.test', 'corp.test:443', undefined],
  ['https://corp.test:6443', 'corp.test:443', PROXY],
  ['https://10.1.2.3:6443', '10.0.0.0/8', undefined],
  ['https://11.1.2.3', '10.0.0.0/8,11.0.0.0/99,11.0.0.0/,fd00::/8', PROXY],
  ['https://[fd00::1]', 'fd00::/8', undefined],
  ['https://[fd00::1]:6443', '[fd00::1]:6443', undefined],
  ['https://127.0.0.2:6443', '', undefined],
  ['https://localhost:6443', '', undefined],
  ['https://[::1]', '', undefined],
  ['http://api.corp.test', '', undefined],
])('%s with NO_PROXY=%s', (server, NO_PROXY, proxy) => {
  expect(proxyFor(server, { HTTPS_PROXY: PROXY, NO_PROXY })).toBe(proxy);
});

test('a proxy may lack its scheme, and one that is no URL is not quoted', () => {
  expect(proxyFor('https://a.test', { https_proxy: 'proxy.test:3128' })).toBe(PROXY);
  expect(() => proxyFor('https://a.test', { HTTPS_PROXY: 'me:s3cret@a b' })).toThrow(
    /^HTTPS_PROXY is not a URL$/,
  );
});
