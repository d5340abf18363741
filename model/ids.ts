const PREFIXES = { teardown: 'td', hold: 'hd', restore: 'rs', plan: 'pl', sweep: 'sw' };
export type IdKind = keyof typeof PREFIXES;

const LAST_MILLISECOND = 36 ** 9 - 1;

/** Time counts down in an id, so that any store's sorted listing gives the newest first. */
export function makeId(kind: IdKind, nowMs: number, randomHex: string): string {
  const countdown = (LAST_MILLISECOND - nowMs).toString(36).padStart(9, '0');
  return `${idPrefix(kind)}${countdown}${randomHex.slice(0, 8)}`;
}

/** When the id was made. */
export function timeOfId(id: string): string {
  return new Date(LAST_MILLISECOND - Number.parseInt(id.slice(3, 12), 36) || 0).toISOString();
}

export function idPrefix(kind: IdKind): string {
  return `${PREFIXES[kind]}-`;
}

/** Undefined for text that is no id, which therefore never reaches an archive key or a query. */
export function kindOfId(id: string): IdKind | undefined {
  if (!/^[a-z]{2}-[a-z0-9]{17}$/.test(id)) return undefined;
  return (Object.keys(PREFIXES) as IdKind[]).find((kind) => id.startsWith(idPrefix(kind)));
}
