// No imports: the page loads this file.

/**
 * Whether every word of the search is in one of the texts, in any case. An id counts only whole,
 * or any short word would match some of them.
 */
export function matchesSearch(
  search: string,
  texts: (string | undefined)[],
  ids: (string | undefined)[] = [],
): boolean {
  const words = search.toLowerCase().split(/\s+/).filter(Boolean);
  if (words.length === 0) return true;
  const all = texts.join(' ').toLowerCase();
  return words.every((word) => all.includes(word) || ids.some((id) => id?.toLowerCase() === word));
}
