import type { Aws } from './connection.ts';

const PARTITIONS = { 'cn-': 'aws-cn', 'us-gov-': 'aws-us-gov', 'eusc-': 'aws-eusc' };

export function partitionOf(region: string): string {
  return Object.entries(PARTITIONS).find(([start]) => region.startsWith(start))?.[1] ?? 'aws';
}

export function arnOf({ account }: Aws, service: string, resource: string): string {
  const { region, accountId } = account;
  return `arn:${partitionOf(region)}:${service}:${region}:${accountId}:${resource}`;
}

export interface Arn {
  arn: string;
  service: string;
  /** Empty for a bucket, and for a global resource. */
  region: string;
  /** Such as `ec2:volume`, as the tagging API writes it. */
  type: string;
  id: string;
}

/** These services' ARNs end in a bare name. */
const ONLY_TYPES: Record<string, string> = { s3: 'bucket', sns: 'topic', sqs: 'queue' };

export function parseArn(arn: string): Arn {
  const [, , service = '', region = '', , ...rest] = arn.split(':');
  const resource = rest.join(':');
  const [, type = ONLY_TYPES[service], id = resource] =
    /^\/?([^:/]+)[:/](.+)$/s.exec(resource) ?? [];
  return { arn, service, region, type: type ? `${service}:${type}` : service, id };
}
