// Stands in for EKS's authenticator: a token webhook that checks a presigned STS URL's signature.
import { createHash, createHmac } from 'node:crypto';
import { LAB_AWS_ENV } from '../moto.ts';
import type { Guard } from './call.ts';

export const AUTHENTICATOR_PATH = '/lab/authenticate/';

export const authenticator: Guard = async (call, next) => {
  if (!call.url.pathname.startsWith(AUTHENTICATOR_PATH)) return next(call);
  const review = JSON.parse(call.body) as { spec: { token: string } };
  const clusterName = call.url.pathname.slice(AUTHENTICATOR_PATH.length);
  const status = isTokenFor(clusterName, review.spec.token)
    ? { authenticated: true, user: { username: 'unwind', groups: ['system:masters'] } }
    : { authenticated: false };
  const headers = { 'content-type': 'application/json' };
  return { status: 200, headers, body: JSON.stringify({ ...review, status }) };
};

export function isTokenFor(clusterName: string, token: string): boolean {
  const [scheme, encoded = ''] = token.split('.');
  const url = URL.parse(Buffer.from(encoded, 'base64url').toString());
  if (scheme !== 'k8s-aws-v1' || url?.searchParams.get('Action') !== 'GetCallerIdentity')
    return false;
  const { 'X-Amz-Signature': signature, ...signed } = Object.fromEntries(url.searchParams);
  const query = Object.keys(signed)
    .sort()
    .map((key) => `${key}=${encodeURIComponent(signed[key] ?? '')}`);
  const sha256 = (text: string) => createHash('sha256').update(text).digest('hex');
  const headers = [`host:${url.host}`, `x-k8s-aws-id:${clusterName}`, '', 'host;x-k8s-aws-id'];
  const request = ['GET', '/', query.join('&'), ...headers, sha256('')].join('\n');
  const scope = signed['X-Amz-Credential']?.split('/').slice(1) ?? [];
  const message = ['AWS4-HMAC-SHA256', signed['X-Amz-Date'], scope.join('/'), sha256(request)];
  const expected = [...scope, message.join('\n')].reduce(
    (key, part) => createHmac('sha256', key).update(part).digest(),
    Buffer.from(`AWS4${LAB_AWS_ENV.AWS_SECRET_ACCESS_KEY}`),
  );
  return scope[2] === 'sts' && expected.toString('hex') === signature;
}
