import type { Aws } from './connection.ts';

const PARTITIONS = { 'cn-': 'aws-cn', 'us-gov-': 'aws-us-gov', 'eusc-': 'aws-eusc' };

export function arnOf({ account }: Aws, service: string, resource: string): string {
  const { region, accountId } = account;
  const partition = Object.entries(PARTITIONS).find(([start]) => region.startsWith(start))?.[1];
  return `arn:${partition ?? 'aws'}:${service}:${region}:${accountId}:${resource}`;
}
