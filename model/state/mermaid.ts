import { partsOf } from './pulumi/resource.ts';
import { addTo, labelOf, type Entry } from './state.ts';

/** A flowchart in which an arrow leads from an entry to what it depends on. */
export function drawMermaid(found: Entry[]): string {
  const listed = new Set(found);
  const linksOf = (entry: Entry) => entry.links.filter(({ to }) => listed.has(to));
  // A Terraform resource with one instance needs no box besides that instance's.
  const drawnAs = (entry: Entry) =>
    entry.role === 'group' && entry.links.length === 1 ? entry.links[0]?.to : entry;
  const drawn = found.filter((entry) => drawnAs(entry) === entry);
  const ids = new Map<Entry | undefined, string>(drawn.map((entry, at) => [entry, `n${at}`]));

  const lines = drawn.map((entry) => `${ids.get(entry)}["${escaped(captionOf(entry))}"]`);
  for (const entry of drawn) {
    const kinds = new Map<string | undefined, string[]>();
    for (const { to, kind } of linksOf(entry)) addTo(kinds, ids.get(drawnAs(to)), kind);
    for (const [to, all] of kinds) {
      const named = new Set(all.filter((kind) => kind !== 'dependency' && kind !== 'property'));
      const caption = named.size > 0 ? `|${[...named].join(', ')}|` : '';
      lines.push(`${ids.get(entry)} -->${caption} ${to}`);
    }
  }
  return ['flowchart LR', ...lines].join('\n  ');
}

function captionOf(entry: Entry): string {
  if (entry.role === 'group') return `${entry.address} (every instance)`;
  if (!entry.address.startsWith('urn:pulumi:')) return labelOf(entry);
  const { type, name } = partsOf(entry.address);
  return labelOf({ ...entry, address: `${type}::${name}` });
}

/** Mermaid's entity codes, so that no name can end its label or be read as markup. */
function escaped(text: string): string {
  return text.replace(/[^\p{L}\p{N} _.:/()[\]-]/gu, (char) => `#${char.codePointAt(0)};`);
}
