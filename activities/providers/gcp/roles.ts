// Writes declared permissions as custom roles, for `gcloud iam roles create --file`.
import type { Permission } from '../resource-type.ts';

const ROLES = {
  teardown: ['Unwind Teardown', "Finds and removes what a cluster's controllers leave behind."],
  clusters: ['Unwind Clusters', 'Deletes GKE clusters, and extends their expiry.'],
  dns: ['Unwind DNS', 'Removes records from Cloud DNS, and brings them back in a restore.'],
  tags: ['Unwind Tags', "Lists whatever carries an environment's label."],
};

export function customRoles(permissions: Permission[]): Record<string, object> {
  const unknown = permissions.find(({ policy }) => !(policy in ROLES));
  if (unknown) throw new Error(`There is no Google Cloud role named ${unknown.policy}`);
  return Object.fromEntries(
    Object.entries(ROLES).flatMap(([role, [title, description]]) => {
      const actions = permissions.flatMap((it) => (it.policy === role ? it.actions : []));
      const includedPermissions = [...new Set(actions)].sort();
      const definition = { title, description, stage: 'GA', includedPermissions };
      return actions.length > 0 ? [[`infra/gcp/${role}.json`, definition]] : [];
    }),
  );
}
