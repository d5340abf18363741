import { ROLES, type AuthSettings, type Grant, type Role } from '../model/config/auth.ts';

export interface Principal {
  name: string;
  /** The roles that it has anywhere. The grants say where. */
  roles: Role[];
  grants: Grant[];
}

export function principalOf(name: string, grants: Grant[]): Principal {
  const roles = ROLES.filter((role) => grants.some((grant) => grant.roles.includes(role)));
  return { name, roles, grants };
}

/** Case is ignored, since an issuer may spell one address in two ways. */
export function isSamePerson(auth: AuthSettings | undefined, a: string, b: string): boolean {
  const lists = auth?.aliases.map((names) => names.map((name) => name.toLowerCase())) ?? [];
  const known = new Set([a.toLowerCase()]);
  for (const name of known) {
    for (const alias of lists.filter((names) => names.includes(name)).flat()) known.add(alias);
  }
  return known.has(b.toLowerCase());
}
