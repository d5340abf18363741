// What a person has typed and not yet sent. It lasts as long as the tab, so signing in keeps it.
import { useState } from 'preact/hooks';

const PREFIX = 'unwind-draft:';

/** As `useState`, for JSON. Setting undefined forgets the draft. `name` must not change. */
export function useDraft<T>(name: string): [T | undefined, (draft: T | undefined) => void] {
  const key = PREFIX + name;
  const [draft, setDraft] = useState(() => {
    const stored = sessionStorage.getItem(key);
    return stored === null ? undefined : (JSON.parse(stored) as T);
  });
  const keep = (next: T | undefined) => {
    setDraft(next);
    if (next === undefined) sessionStorage.removeItem(key);
    else sessionStorage.setItem(key, JSON.stringify(next));
  };
  return [draft, keep];
}

export function forgetDrafts(): void {
  for (const key of Object.keys(sessionStorage))
    if (key.startsWith(PREFIX)) sessionStorage.removeItem(key);
}
