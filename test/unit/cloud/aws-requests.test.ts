// What the real SDK sends, as a server on loopback sees it.
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { connectAws } from '../../../activities/providers/aws/connection.ts';
import { route53 } from '../../../activities/providers/aws/dns.ts';
import { eventually, removeFolder, scratchFolder } from '../../../infra/lab/process.ts';

const { signal } = new AbortController();
const calls = [];
const zones = ['Z1'];
const NAMES = Array.from({ length: 1000 }, (_, at) => `n${1000 + at}.ex.test.`);

function answer(url, action) {
  if (action === 'GetCallerIdentity')
    return '<R><GetCallerIdentityResult><Account>123456789012</Account></GetCallerIdentityResult></R>';
  if (action === 'AssumeRoleWithWebIdentity')
    return `<R><${action}Result><Credentials><AccessKeyId>POD</AccessKeyId><SecretAccessKey>fake</SecretAccessKey></Credentials></${action}Result></R>`;
  if (action) return `<R><${action}Result><None>1</None></${action}Result></R>`;
  if (url.pathname.endsWith('/hostedzone')) {
    const listed = zones.map(
      (id) => `<HostedZone><Id>${id}</Id><Name>ex.test.</Name></HostedZone>`,
    );
    return `<R><HostedZones>${listed.join('')}</HostedZones></R>`;
  }
  const rest = NAMES.filter((name) => name >= (url.searchParams.get('name') ?? ''));
  const sets = rest
    .splice(0, Number(url.searchParams.get('maxitems') ?? 300))
    .map((name) => `<ResourceRecordSet><Name>${name}</Name><Type>A</Type></ResourceRecordSet>`);
  const next =
    rest[0] && `<IsTruncated>true</IsTruncated><NextRecordName>${rest[0]}</NextRecordName>`;
  return `<R><ResourceRecordSets>${sets.join('')}</ResourceRecordSets>${next ?? ''}</R>`;
}
async function serve(request, response) {
  const url = new URL(request.url, 'http://localhost');
  const action = new URLSearchParams(await text(request)).get('Action');
  calls.push(action ?? url.pathname.split('/').filter(Boolean).at(-1));
  response.end(answer(url, action));
}
const server = createServer((request, response) => void serve(request, response));
await once(server.listen(0, '127.0.0.1'), 'listening');
Object.assign(process.env, { AWS_ACCESS_KEY_ID: 'fake', AWS_SECRET_ACCESS_KEY: 'fake' });
afterAll(() => server.close().closeAllConnections());
beforeEach(() => void calls.splice(0));

const connect = (budgetScale) =>
  connectAws('dev', {
    provider: 'aws',
    accountId: '123456789012',
    region: 'us-east-1',
    endpoint: `http://127.0.0.1:${server.address().port}`,
    budgetScale,
  });

test('the budgets hold behind an endpoint, and listings hold up no deletion', async () => {
  const [{ ec2, elb, elbv2 }, stop] = [connect(1), new AbortController()];
  const options = { abortSignal: stop.signal };
  const listings = Array.from({ length: 31 }, () => elbv2.describeTargetGroups({}, options));
  const settled = Promise.allSettled(listings);
  await eventually('a budget of listings', () => calls.length >= 30);

  await elbv2.deleteTargetGroup({ TargetGroupArn: 'arn' });
  await elb.describeLoadBalancers({});
  await ec2.describeVolumes({});
  stop.abort();

  await settled;
  expect(calls.slice(30)).toEqual([
    'DeleteTargetGroup',
    'DescribeLoadBalancers',
    'DescribeVolumes',
  ]);
});

test('a zone that was made since the last listing is read', async () => {
  const dns = route53(connect(100), { zones: ['ex.test'] });
  expect(await dns.list(signal)).toHaveLength(1000);
  zones.push('Z2');
  expect(await dns.list(signal)).toHaveLength(2000);
});

test('a restore reads only the name that it would create', async () => {
  const dns = route53(connect(100), { zones: ['Z1'] });
  const records = await dns.list(signal);
  calls.splice(0);

  expect(await dns.create(records[900], signal)).toBe('exists');
  expect(calls).toEqual(['rrset']);
});

test('requests go through HTTPS_PROXY', async () => {
  const origin = `127.0.0.1:${server.address().port}`;
  server.on('connect', ({ url }, socket) => {
    calls.push(`CONNECT ${url}`);
    socket.end('HTTP/1.1 403 Forbidden\r\n\r\n');
  });
  Object.assign(process.env, { https_proxy: `http://${origin}`, no_proxy: 'none.test' });
  const account = { accountId: '123456789012', region: 'us-east-1', endpoint: `https://${origin}` };

  await expect(connectAws('dev', account).verify(signal)).rejects.toThrow(/tunnel.*403/);
  expect(calls).toContain(`CONNECT ${origin}`);
});

test("a pod's web identity token is exchanged for the role's credentials", async () => {
  const [folder, endpoint] = [scratchFolder('irsa'), `http://127.0.0.1:${server.address().port}`];
  writeFileSync(join(folder, 'token'), 'projected');
  Object.assign(process.env, {
    AWS_ACCESS_KEY_ID: '',
    AWS_CONFIG_FILE: join(folder, 'none'),
    AWS_SHARED_CREDENTIALS_FILE: join(folder, 'none'),
    AWS_EC2_METADATA_DISABLED: 'true',
    AWS_ENDPOINT_URL_STS: endpoint,
    https_proxy: endpoint,
    no_proxy: 'none.test',
    AWS_ROLE_ARN: 'arn:aws:iam::123456789012:role/unwind-worker',
    AWS_WEB_IDENTITY_TOKEN_FILE: join(folder, 'token'),
  });

  await connect(1)
    .verify(signal)
    .finally(() => removeFolder(folder));

  expect(calls).toEqual(['AssumeRoleWithWebIdentity', 'GetCallerIdentity']);
});
