// What DNS records mean for the load balancers that they point at.
import { describe } from '../../resource.ts';
import { listOf } from '../../text.ts';
import type { CloudFinding } from '../findings.ts';
import { unproven } from '../unproven.ts';
import type { Ruling } from './records.ts';

export function orderBalancers(cloud: CloudFinding[], rulings: Ruling[]): CloudFinding[] {
  const held = new Map<string, string>();
  const ordered = cloud.map((found): CloudFinding => {
    const { uid } = found.resource;
    const pointing = rulings.filter(({ targets }) => targets.includes(found));
    const names = (holds: Ruling['holds']) =>
      pointing.filter((it) => it.holds === holds).map(({ finding }) => finding.resource.name);
    const [alive, doubtful] = [names('keep'), names('ask')];
    if (alive.length > 0) held.set(uid, `The DNS record ${listOf(alive)} stays, and points at it.`);
    const first = pointing
      .filter(({ finding }) => finding.fate === 'delete')
      .map(({ finding }) => ({
        uid: finding.resource.uid,
        reason: 'No name may be left dangling',
      }));
    const after = [...found.after, ...first];
    if (doubtful.length === 0) return { ...found, after };
    const reason = `Someone else's DNS record, ${listOf(doubtful)}, points at ${describe(found.resource)}. Approving deletes that, and leaves the record.`;
    const leaks = doubtful.map((name) => `DNS record ${name}, pointing at nothing`);
    return { ...found, after, needs: unproven(`dangling ${uid}`, reason, leaks) };
  });
  return keepWithDependents(ordered, held);
}

/** Keeps each held finding, the steps that only prepare its deletion, and all that waits on it. */
function keepWithDependents(findings: CloudFinding[], held: Map<string, string>): CloudFinding[] {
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
    if (!reason || found.fate === 'refuse') return [found];
    if (found.needs?.kind === 'lift-protection') return [];
    const { resource, owners, addresses, createdAt, memo } = found;
    return [{ resource, owners, addresses, createdAt, memo, fate: 'keep', reason, after: [] }];
  });
}
