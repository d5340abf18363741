export interface Placeholders {
  name: string;
  cluster: string;
}

const PLACEHOLDER = /\{\{ ?(name|cluster) ?\}\}/g;

/** Other text in double braces stays, since it may be a Go template for the command. */
export function fillIn(text: string, values: Placeholders, escape = (it: string) => it): string {
  return text.replace(PLACEHOLDER, (_, key: keyof Placeholders) => escape(values[key]));
}

/** Fills in every string value, however deep. The structure and the keys stay as they are. */
export function fillInValues<T>(tree: T, values: Placeholders): T {
  return JSON.parse(JSON.stringify(tree), (_, value: unknown) =>
    typeof value === 'string' ? fillIn(value, values) : value,
  ) as T;
}

export function placeholdersIn(text: string): (keyof Placeholders)[] {
  return [...text.matchAll(PLACEHOLDER)].map(([, key]) => key as keyof Placeholders);
}

export function hasPlaceholder(text: string): boolean {
  return placeholdersIn(text).length > 0;
}
