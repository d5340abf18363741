// Google can say which permissions a caller has, so `unwind doctor` need not write to find out.
import { ok, unchecked, warning, type Finding } from '../../../model/doctor.ts';
import { count, listOf } from '../../../model/text.ts';
import { chunksOf } from '../chunks.ts';
import type { Permission } from '../resource-type.ts';
import type { Google } from './api.ts';
import { isDenied } from './errors.ts';

const MOST_IN_ONE_REQUEST = 100;

/** Each role is optional, so only one that is granted in part is worth a warning. */
export async function examineRoles(google: Google, needed: Permission[]): Promise<Finding> {
  const asked = [...new Set(needed.flatMap(({ actions }) => actions))];
  const granted = new Set<string>();
  try {
    for (const permissions of chunksOf(asked, MOST_IN_ONE_REQUEST)) {
      const path = `${google.project}:testIamPermissions`;
      const reply = await google.send<{ permissions?: string[] }>(
        'POST',
        'cloudresourcemanager',
        path,
        { body: { permissions } },
      );
      for (const permission of reply.permissions ?? []) granted.add(permission);
    }
  } catch (error) {
    if (!isDenied(error)) throw error;
    return unchecked(error.message, "Enable the project's Cloud Resource Manager API.");
  }
  const roles = [...Map.groupBy(needed, ({ policy }) => policy)].map(([role, permissions]) => {
    const all = new Set(permissions.flatMap(({ actions }) => actions));
    return { role, size: all.size, missing: [...all.difference(granted)] };
  });
  const whole = roles.filter(({ missing }) => missing.length === 0).map(({ role }) => role);
  const has = `The identity has ${whole.length > 0 ? `all of the roles ${listOf(whole, roles.length)}` : 'no role in full'}.`;
  const partial = roles.filter(({ size, missing }) => missing.length > 0 && missing.length < size);
  if (whole.length > 0 && partial.length === 0) return ok(has);
  const lacks = partial.map(
    ({ role, missing }) =>
      `Of ${role} it lacks ${count(missing.length, 'permission')}: ${listOf(missing, 5)}.`,
  );
  return warning(
    [has, ...lacks].join(' '),
    'Grant the roles in infra/gcp for what Unwind is to do.',
  );
}
