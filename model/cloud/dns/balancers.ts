// What DNS records mean for the load balancers that they point at.
import { describe } from '../../resource.ts';
import { listOf } from '../../text.ts';
import type { CloudFinding } from '../findings.ts';
import { keptForUser } from '../scope.ts';
import { unproven } from '../unproven.ts';
import type { Ruling } from './records.ts';

/** A live neighbour's record keeps the balancer that it points at. */
export function holdBalancers(cloud: CloudFinding[], rulings: Ruling[]): CloudFinding[] {
  const held = new Map<string, string>();
  for (const { holds, targets, finding } of rulings) {
    if (holds !== 'keep') continue;
    const reason = `The DNS record ${finding.resource.name} stays, and points at it.`;
    for (const { resource } of targets) held.set(resource.uid, reason);
  }
  return held.size > 0 ? keepWithDependents(cloud, held) : cloud;
}

/** A balancer goes after the names that point at it, or with approval if one of them stays. */
export function orderBalancers(cloud: CloudFinding[], rulings: Ruling[]): CloudFinding[] {
  return cloud.map((found) => {
    const pointing = rulings.filter(({ targets }) => targets.includes(found));
    const first = pointing
      .filter(({ finding }) => finding.decision === 'delete')
      .map(({ finding }) => ({
        uid: finding.resource.uid,
        reason: 'No name may be left dangling',
      }));
    const after = [...found.after, ...first];
    const names = pointing
      .filter(({ holds }) => holds === 'ask')
      .map(({ finding }) => finding.resource.name);
    if (names.length === 0) return { ...found, after };
    const dangling = unproven(
      `dangling ${found.resource.uid}`,
      `Someone else's DNS record, ${listOf(names)}, points at ${describe(found.resource)}. Approving deletes that, and leaves the record.`,
      names.map((name) => `DNS record ${name}, pointing at nothing`),
    );
    return { ...found, after, needs: { ...together(found.needs, dangling), gate: true } };
  });
}

type Needs = NonNullable<CloudFinding['needs']>;

/** A finding has one approval, so it must ask both questions. */
function together(first: Needs | undefined, second: Needs): Needs {
  if (!first) return second;
  return {
    kind: first.kind,
    cause: `${first.cause} ${second.cause}`,
    reason: `${first.reason} ${second.reason}`,
    leaks: [...first.leaks, ...second.leaks],
  };
}

/** Keeps each held finding, the steps that only prepare its deletion, and all that waits on it. */
function keepWithDependents(findings: CloudFinding[], held: Map<string, string>): CloudFinding[] {
  const pointedAt = new Set(held.keys());
  const pending = findings.filter(({ resource }) => held.has(resource.uid));
  const preparing = new Set(pending.flatMap(({ after }) => after.map(({ uid }) => uid)));
  for (const kept of pending) {
    for (const found of findings) {
      const { uid } = found.resource;
      const waits = found.after.some((first) => first.uid === kept.resource.uid);
      const prepares = preparing.has(uid) && kept.after.some((first) => first.uid === uid);
      if (held.has(uid) || !(waits || prepares) || found.phase === 'cluster') continue;
      held.set(uid, `${describe(kept.resource)} stays, and needs it.`);
      pending.push(found);
    }
  }
  return findings.flatMap((found) => {
    const reason = held.get(found.resource.uid);
    if (!reason || found.decision === 'refuse') return [found];
    if (found.needs?.kind === 'lift-protection') return [];
    const { resource, owners, addresses, createdAt } = found;
    const kept = keptForUser(reason);
    const memo = { ...found.memo, ...kept.memo };
    return [
      {
        ...kept,
        resource,
        owners,
        addresses,
        createdAt,
        memo,
        after: [],
        retained: pointedAt.has(resource.uid) || undefined,
      },
    ];
  });
}
