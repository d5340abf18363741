/** "1 record", "2 records". */
export function count(n: number, noun: string, plural = `${noun}s`): string {
  return `${n} ${n === 1 ? noun : plural}`;
}

/** "Ingresses", "NetworkPolicies", "DNS records", and "Endpoints" as it is. */
function pluralKind(kind: string): string {
  if (/[^aeiou]y$/.test(kind)) return `${kind.slice(0, -1)}ies`;
  if (/(ss|us|is|[aA]lias|x|z|ch|sh)$/.test(kind)) return `${kind}es`;
  return kind.endsWith('s') ? kind : `${kind}s`;
}

/** "1 Ingress", "2 Ingresses". */
export function countKind(n: number, kind: string): string {
  return count(n, kind, pluralKind(kind));
}

/** "a, b and c", cut to "a, b, c and 4 more" past `most`. */
export function listOf(items: readonly string[], most = 3): string {
  const shown =
    items.length > most ? [...items.slice(0, most), `${items.length - most} more`] : items;
  if (shown.length < 2) return shown.join('');
  return `${shown.slice(0, -1).join(', ')} and ${shown.at(-1)}`;
}

/** "Did you mean a, b or c?", or nothing if there are no names. */
export function didYouMean(names: readonly string[]): string {
  const choice = [names.slice(0, -1).join(', '), names.at(-1)].filter(Boolean).join(' or ');
  return choice && `Did you mean ${choice}?`;
}

export function shorten(text: string, most: number): string {
  return text.length > most ? `${text.slice(0, most - 1)}…` : text;
}

/** Whether the whole name fits a pattern in which `*` stands for any run of characters. */
export function matchesPattern(name: string, pattern: string): boolean {
  if (!pattern.includes('*')) return name === pattern;
  // With no regular expression, since diagnosis asks this of every workload for every namespace.
  const [first = '', ...middle] = pattern.split('*');
  const last = middle.pop() ?? '';
  if (!name.startsWith(first) || !name.endsWith(last)) return false;
  let end = first.length;
  for (const part of middle) {
    const at = name.indexOf(part, end);
    if (at < 0) return false;
    end = at + part.length;
  }
  return end <= name.length - last.length;
}
