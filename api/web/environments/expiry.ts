import type { Environment } from '../../../model/environments.ts';

export const GROUPS = {
  expired: 'expired',
  expiring: 'will expire',
  lasting: 'no expiry',
  protected: 'protected',
  going: 'being deleted',
};
export type Group = keyof typeof GROUPS;

export function groupOf(one: Environment, now: number): Group {
  if (one.teardownId || one.deleting) return 'going';
  if (one.protection) return 'protected';
  if (!one.expiresAt) return 'lasting';
  return Date.parse(one.expiresAt) < now ? 'expired' : 'expiring';
}

/** What expires next comes first. The rest keep their order. */
export function byExpiry(environments: Environment[]): Environment[] {
  const timeOf = ({ expiresAt }: Environment) =>
    expiresAt ? Date.parse(expiresAt) : Number.MAX_SAFE_INTEGER;
  return environments.toSorted((a, b) => timeOf(a) - timeOf(b));
}

export function whyOf({ protection, problem, explanation, expiresAt, swept }: Environment): string {
  const idle = expiresAt && !swept && 'No sweep looks at it, so its expiry deletes nothing.';
  return [protection, problem, explanation, idle].filter(Boolean).join(' ');
}
