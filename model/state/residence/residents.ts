import type { Findings } from '../findings.ts';
import { reaching } from '../graph.ts';
import { addTo, labelOf, type Entry, type Link, type State } from '../state.ts';
import {
  isCluster,
  isClusterComponent,
  isKubernetesObject,
  isObjectComponent,
} from './catalogue.ts';
import { removeClusterParts } from './cluster-parts.ts';
import { doubtClusterTools } from './cluster-tools.ts';
import { membersByConnection } from './members.ts';
import { removeNamespaceContents } from './namespaces.ts';
import { removePulumiConnections } from './pulumi-connections.ts';
import { removeTerraformConnections } from './terraform-connections.ts';

/** Adds whatever lived inside what is gone. Depending on something is not living in it. */
export function removeResidents({ format, entries }: State, findings: Findings): void {
  removeContained(entries, findings);
  removeClusterParts(entries, findings);
  if (format === 'pulumi') removePulumiConnections(entries, findings);
  else removeTerraformConnections(entries, findings);
  removeNamespaceContents(entries, findings);
  removeContained(entries, findings);
  removeEmptiedCharts(entries, findings);
  noteDoubts(entries, findings);
  doubtClusterTools(entries, findings);
}

function removeContained(entries: Entry[], findings: Findings): void {
  for (const entry of entries) {
    for (const link of entry.links) {
      const relation = findings.isGone(link.to) && containment(link, entry);
      if (relation) findings.removeWith(entry, [link.to], `${relation} ${labelOf(link.to)}`);
    }
  }
}

function containment({ to, kind }: Link, entry: Entry): string | undefined {
  if (kind === 'provider') return 'managed by';
  if (kind === 'viewOf') return 'a view of';
  if (kind !== 'parent') return undefined;
  if (isClusterComponent(to) && isCluster(entry) && !entry.copy) return 'the cluster of';
  const isOwn = !to.provider || !entry.provider || to.provider === entry.provider;
  const isPart = isObjectComponent(entry) || (isKubernetesObject(entry) && isOwn);
  return isObjectComponent(to) && isPart ? 'part of' : undefined;
}

function removeEmptiedCharts(entries: Entry[], findings: Findings): void {
  const children = new Map<Entry, Entry[]>();
  for (const entry of entries.toReversed()) {
    const objects = children.get(entry);
    if (objects?.every(findings.isGone)) {
      findings.removeWith(entry, objects, 'all of its objects are gone');
    }
    for (const { to, kind } of entry.links) {
      if (kind === 'parent' && isObjectComponent(to)) addTo(children, to, entry);
    }
  }
}

/** Signs of living inside that are too weak to act on. */
function noteDoubts(entries: Entry[], findings: Findings): void {
  const isNamed = (entry: Entry) => findings.removed.get(entry)?.basis === 'your-word';
  for (const entry of entries) {
    for (const { to, kind } of entry.links) {
      if (kind === 'deletedWith' && findings.isGone(to)) {
        findings.doubt(entry, `it is declared as deleted with ${labelOf(to)}`);
      } else if (kind === 'parent' && isNamed(to) && isCluster(entry)) {
        findings.doubt(entry, `it is a cluster under ${labelOf(to)}`);
      }
    }
  }
  const kept = [...membersByConnection(entries)].filter(([one]) => !findings.isGone(one));
  if (kept.length === 0) return;
  // What was named may be a cluster of a type that the catalogue lacks.
  const onUnknown = reaching(
    entries,
    (entry) => isNamed(entry) && entry.role === 'resource' && !isKubernetesObject(entry),
  );
  const onCluster = reaching(entries, isCluster);
  for (const [provider, members] of kept) {
    if (members.every((one) => onUnknown.has(one) && !onCluster.has(one))) {
      findings.doubt(provider, 'its resources depend on what is gone, which is no known cluster');
    }
  }
}
