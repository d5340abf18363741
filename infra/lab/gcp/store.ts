// What the stand-in holds. It shares no code with the product, so that one cannot excuse the other.
import { Refusal, type Json } from '../json-api.ts';

export const PROJECT_ID = 'acme-dev';
export const PROJECT = `projects/${PROJECT_ID}`;

export const linkTo = (path: string) => `https://www.googleapis.com/compute/v1/${path}`;
export const pathIn = (link: string) => link.slice(link.indexOf('projects/'));
export const notFound = (path: string) =>
  new Refusal(404, 'notFound', `The resource '${path}' was not found`);

let lastId = 4_000_000_000_000_000_000n;
export const newId = () => `${++lastId}`;

export type Store = ReturnType<typeof createStore>;

/** Resources by their paths, such as `projects/acme-dev/zones/europe-west1-b/disks/data`. */
export function createStore() {
  const items = new Map<string, Json>();
  const get = (path: string) => items.get(pathIn(path));
  return {
    get,
    put(path: string, item: Json): Json {
      items.set(pathIn(path), item);
      return item;
    },
    remove: (path: string) => void items.delete(pathIn(path)),
    require(path: string): Json {
      const item = get(path);
      if (!item) throw notFound(path);
      return item;
    },
    entries: () => [...items],
    /** What one collection holds, given its path. */
    within: (collection: string) =>
      [...items].filter(([path]) => parentOf(path) === collection).map(([, item]) => item),
  };
}

export const parentOf = (path: string) => path.slice(0, path.lastIndexOf('/'));
