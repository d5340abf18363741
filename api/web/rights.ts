// What the caller may do. It only hides buttons: the server applies the same rules itself.
import { createContext } from 'preact';
import { useContext } from 'preact/hooks';
import type { Role } from '../../model/config/auth.ts';
import { namedNamespaces, reachesBeyondNames } from '../../model/spec-reach.ts';
import type { Spec } from '../../model/spec.ts';
import type { Caller } from '../schemas.ts';
import { hasScope, type Scope } from '../scope.ts';

const NOBODY: Caller = { name: '', roles: [], grants: [], allowSelfApproval: false };

export const CallerContext = createContext(NOBODY);

export const useCaller = () => useContext(CallerContext);

/** `may('requester', { cluster, namespaces })`. With no scope, whether it has the role anywhere. */
export function useMay(): (role: Role, scope?: Scope) => boolean {
  const me = useCaller();
  return (role, scope) => (scope ? hasScope(me, role, scope) : me.roles.includes(role));
}

/** `cluster` is the run's, which is the configured name however the spec spelled it. */
export function scopeOfRun({ cluster, spec }: { cluster: string; spec: Spec }): Scope {
  const whole = typeof spec.cluster !== 'string' || reachesBeyondNames(spec);
  return { cluster, namespaces: whole ? undefined : namedNamespaces(spec) };
}
