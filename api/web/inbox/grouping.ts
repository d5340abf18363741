import type { PendingApprovals } from '../../schemas.ts';

export type Pending = PendingApprovals['items'][number];

export const idOf = ({ teardownId, id }: Pick<Pending, 'teardownId' | 'id'>) =>
  `${teardownId}/${id}`;

/** Approvals that one decision can answer, the oldest group first. */
export function byCause(approvals: Pending[]): Map<string, Pending[]> {
  return Map.groupBy(approvals, ({ cluster, kind, cause }) =>
    JSON.stringify([cluster, kind, cause]),
  );
}

export interface Said {
  text: string;
  /** The environments whose approvals say it. */
  names: string[];
}

/** Each different thing that the approvals say, the rarest first: that is the one to be missed. */
export function distinct(
  approvals: Pending[],
  read: (approval: Pending) => (string | undefined)[],
): Said[] {
  const said = new Map<string, string[]>();
  for (const approval of approvals) {
    for (const text of new Set(read(approval))) {
      if (text) said.set(text, [...(said.get(text) ?? []), approval.name]);
    }
  }
  return [...said]
    .map(([text, names]) => ({ text, names }))
    .sort((a, b) => a.names.length - b.names.length);
}
