// The address is `#/section/id?query`, so that a link, a reload and Back all show the same view.
import { useEffect, useState } from 'preact/hooks';

export type Query = Record<string, string | undefined>;

export interface Route {
  path: string;
  query: Query;
}

function currentRoute(): Route {
  const [path = '', ...rest] = location.hash.slice(1).split('?');
  return { path, query: Object.fromEntries(new URLSearchParams(rest.join('?'))) };
}

/** Empty values are left out. */
export function withQuery(path: string, query: Query): string {
  const given = Object.entries(query).filter((pair): pair is [string, string] => Boolean(pair[1]));
  return given.length > 0 ? `${path}?${new URLSearchParams(given).toString()}` : path;
}

export function useRoute(): Route {
  const [hash, setHash] = useState(location.hash);
  useEffect(() => {
    const update = () => setHash(location.hash);
    addEventListener('hashchange', update);
    if (hash !== location.hash) update();
    return () => removeEventListener('hashchange', update);
  }, []);
  return currentRoute();
}

/** With `replace`, Back skips the view that is being left. */
export function go(link: string, { replace = false } = {}): void {
  if (replace) location.replace(link);
  else location.assign(link);
}

/** A view's filters. Typing should `replace`, so that Back does not undo one letter at a time. */
export function useQuery() {
  const change = (fields: Query, options?: { replace?: boolean }) => {
    const { path, query } = currentRoute();
    go(withQuery(`#${path}`, { ...query, ...fields }), options);
  };
  return [useRoute().query, change] as const;
}
