import type { PruneDecisions } from '../prune-decisions.ts';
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
export function removeResidents({ format, entries }: State, decisions: PruneDecisions): void {
  removeContained(entries, decisions);
  removeClusterParts(entries, decisions);
  if (format === 'pulumi') removePulumiConnections(entries, decisions);
  else removeTerraformConnections(entries, decisions);
  removeNamespaceContents(entries, decisions);
  removeContained(entries, decisions);
  removeEmptiedCharts(entries, decisions);
  noteDoubts(entries, decisions);
  doubtClusterTools(entries, decisions);
}

function removeContained(entries: Entry[], decisions: PruneDecisions): void {
  for (const entry of entries) {
    for (const link of entry.links) {
      const relation = decisions.isGone(link.to) && containment(link, entry);
      if (relation) decisions.removeWith(entry, [link.to], `${relation} ${labelOf(link.to)}`);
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

function removeEmptiedCharts(entries: Entry[], decisions: PruneDecisions): void {
  const children = new Map<Entry, Entry[]>();
  for (const entry of entries.toReversed()) {
    const objects = children.get(entry);
    if (objects?.every(decisions.isGone)) {
      decisions.removeWith(entry, objects, 'all of its objects are gone');
    }
    for (const { to, kind } of entry.links) {
      if (kind === 'parent' && isObjectComponent(to)) addTo(children, to, entry);
    }
  }
}

/** Signs of living inside that are too weak to act on. */
function noteDoubts(entries: Entry[], decisions: PruneDecisions): void {
  const isNamed = (entry: Entry) => decisions.removed.get(entry)?.basis === 'your-word';
  for (const entry of entries) {
    for (const { to, kind } of entry.links) {
      if (kind === 'deletedWith' && decisions.isGone(to)) {
        decisions.doubt(entry, `it is declared as deleted with ${labelOf(to)}`);
      } else if (kind === 'parent' && isNamed(to) && isCluster(entry)) {
        decisions.doubt(entry, `it is a cluster under ${labelOf(to)}`);
      }
    }
  }
  const kept = [...membersByConnection(entries)].filter(([one]) => !decisions.isGone(one));
  if (kept.length === 0) return;
  // What was named may be a cluster of a type that the catalogue lacks.
  const onUnknown = reaching(
    entries,
    (entry) => isNamed(entry) && entry.role === 'resource' && !isKubernetesObject(entry),
  );
  const onCluster = reaching(entries, isCluster);
  for (const [provider, members] of kept) {
    if (members.every((one) => onUnknown.has(one) && !onCluster.has(one))) {
      decisions.doubt(provider, 'its resources depend on what is gone, which is no known cluster');
    }
  }
}
