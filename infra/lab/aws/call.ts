// One request to AWS as the proxy sees it, and the errors that it can answer with.
import type { IncomingMessage } from 'node:http';
import { text } from 'node:stream/consumers';

export interface Call {
  /** Such as ec2, elb, elbv2 or tagging. */
  service: string;
  action: string;
  accessKeyId: string;
  method: string;
  url: URL;
  headers: Record<string, string>;
  body: string;
  params: URLSearchParams;
}

export interface Reply {
  status: number;
  headers: Record<string, string>;
  body: string;
}

/** Answers in moto's place, changes what moto is asked or answers, or passes the call on. */
export type Guard = (call: Call, next: (call: Call) => Promise<Reply>) => Promise<Reply>;

const REST_ACTIONS: [RegExp, string][] = [
  [/^POST .*\/rrset\/?$/, 'ChangeResourceRecordSets'],
  [/^GET .*\/rrset\/?$/, 'ListResourceRecordSets'],
  [/^GET .*\/hostedzone$/, 'ListHostedZones'],
  [/^GET \/clusters$/, 'ListClusters'],
  [/^GET \/clusters\/[^/]+$/, 'DescribeCluster'],
  [/^DELETE \/clusters\/[^/]+$/, 'DeleteCluster'],
  [/^POST \/clusters\/[^/]+\/update-config$/, 'UpdateClusterConfig'],
  [/^GET .*\/node-groups$/, 'ListNodegroups'],
  [/^GET .*\/node-groups\/[^/]+$/, 'DescribeNodegroup'],
  [/^DELETE .*\/node-groups\/[^/]+$/, 'DeleteNodegroup'],
  [/^GET .*\/fargate-profiles$/, 'ListFargateProfiles'],
  [/^GET .*\/fargate-profiles\/[^/]+$/, 'DescribeFargateProfile'],
  [/^DELETE .*\/fargate-profiles\/[^/]+$/, 'DeleteFargateProfile'],
  [/^GET .*\/capabilities$/, 'ListCapabilities'],
  [/^GET .*\/capabilities\/[^/]+$/, 'DescribeCapability'],
  [/^DELETE .*\/capabilities\/[^/]+$/, 'DeleteCapability'],
  [/^POST \/tags\//, 'TagResource'],
];

export async function readCall(request: IncomingMessage): Promise<Call> {
  const { method = 'GET' } = request;
  const { host: _host, connection: _connection, expect: _expect, ...sent } = request.headers;
  const { 'content-length': _length, ...headers } = sent as Record<string, string>;
  const url = new URL(request.url ?? '/', 'http://127.0.0.1');
  const body = await text(request);
  const params = new URLSearchParams(headers['content-type']?.includes('urlencoded') ? body : '');
  const scope = /Credential=([^/]+)\/\d+\/[^/]+\/([^/]+)\//.exec(headers.authorization ?? '');
  const [, accessKeyId = '', signedFor = ''] = scope ?? [];
  const balancing = params.get('Version') === '2012-06-01' ? 'elb' : 'elbv2';
  const service = signedFor === 'elasticloadbalancing' ? balancing : signedFor;
  const line = `${method} ${url.pathname}`;
  const action =
    params.get('Action') ??
    headers['x-amz-target']?.split('.').at(-1) ??
    REST_ACTIONS.find(([form]) => form.test(line))?.[1] ??
    line;
  return { service, action, accessKeyId, method, url, headers, body, params };
}

export function refusal(
  { service, headers: sent }: Call,
  code: string,
  message: string,
  status = 400,
): Reply {
  if (service === 'eks' || sent['x-amz-target']) {
    const headers = { 'content-type': 'application/json', 'x-amzn-errortype': code };
    return { status, headers, body: JSON.stringify({ message }) };
  }
  const escaped = message.replaceAll('&', '&amp;').replaceAll('<', '&lt;');
  const error = `<Error><Code>${code}</Code><Message>${escaped}</Message></Error>`;
  const body =
    service === 'ec2'
      ? `<Response><Errors>${error}</Errors></Response>`
      : `<ErrorResponse>${error}</ErrorResponse>`;
  return { status, headers: { 'content-type': 'text/xml' }, body };
}
