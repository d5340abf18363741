// Writes declared permissions as custom roles.
import type { Permission } from '../resource-type.ts';

const ROLES = {
  teardown: ['Unwind Teardown', "Finds and removes what a cluster's controllers leave in Azure."],
  clusters: [
    'Unwind Clusters',
    'Deletes AKS clusters and their node resource groups, and extends their expiry.',
  ],
  restore: ['Unwind Restore', 'Brings back the DNS records that a teardown removed.'],
  tags: ['Unwind Tags', "Lists whatever carries an environment's tag."],
};

export function customRoles(permissions: Permission[]): Record<string, object> {
  const unknown = permissions.find(({ policy }) => !(policy in ROLES));
  if (unknown) throw new Error(`There is no Azure role named ${unknown.policy}`);
  return Object.fromEntries(
    Object.entries(ROLES).map(([role, [Name, Description]]) => {
      const actions = permissions.flatMap((it) => (it.policy === role ? it.actions : []));
      const definition = {
        Name,
        IsCustom: true,
        Description,
        Actions: [...new Set(actions)].sort(),
        NotActions: [],
        DataActions: [],
        NotDataActions: [],
        AssignableScopes: ['/subscriptions/SUBSCRIPTION_ID'],
      };
      return [`infra/azure/${role}.json`, definition];
    }),
  );
}
