// Writes declared permissions as IAM policies. The words in capitals are for the user to replace.
import type { Permission } from '../resource-type.ts';

/** The archive's bucket belongs to no account of the config, but its policy sits with the others. */
export const ARCHIVE_PERMISSIONS: Permission[] = [
  {
    policy: 'archive',
    actions: ['s3:DeleteObject', 's3:GetObject', 's3:PutObject'],
    on: ['arn:aws:s3:::BUCKET/PREFIX/*'],
  },
  // Without it, S3 answers 403 for a document that is merely absent.
  { policy: 'archive', actions: ['s3:ListBucket'], on: ['arn:aws:s3:::BUCKET'] },
];

/** `on` holds whole ARNs, or `<service>:<resource>` for one in the account's region. */
export function iamPolicies(permissions: Permission[]): Record<string, object> {
  const policies = Map.groupBy(permissions, ({ policy }) => `infra/iam/${policy}.json`);
  return Object.fromEntries(
    [...policies].map(([path, granted]) => [
      path,
      { Version: '2012-10-17', Statement: statements(granted) },
    ]),
  );
}

function statements(permissions: Permission[]) {
  const pairs = permissions.flatMap(({ actions, on }) =>
    (on?.map(arnPattern) ?? ['*']).map((resource) => ({ resource, actions })),
  );
  return [...Map.groupBy(pairs, ({ resource }) => resource)].map(([Resource, same]) => ({
    Effect: 'Allow',
    Action: [...new Set(same.flatMap(({ actions }) => actions))].sort(),
    Resource,
  }));
}

function arnPattern(resource: string): string {
  return resource.startsWith('arn:')
    ? resource
    : `arn:aws:${resource.replace(':', ':REGION:ACCOUNT_ID:')}`;
}
