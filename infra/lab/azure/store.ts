// What the stand-in holds. It shares no code with the product, so that one cannot excuse the other.
import { randomUUID } from 'node:crypto';
import { Refusal, type Call, type Json } from '../json-api.ts';

export { Refusal, type Answer, type Call, type Json } from '../json-api.ts';

export interface Stored extends Json {
  id: string;
  name: string;
  type: string;
  properties: Json;
}

export const SUBSCRIPTION_ID = '11111111-2222-3333-4444-555555555555';
export const SUBSCRIPTION = `/subscriptions/${SUBSCRIPTION_ID}`;

export const equal = (a?: string, b?: string) => a?.toLowerCase() === b?.toLowerCase();
export const under = (id: string, scope: string) =>
  `${id}/`.toLowerCase().startsWith(`${scope}/`.toLowerCase());
export const groupId = (name: string) => `${SUBSCRIPTION}/resourceGroups/${name}`;
export const newEtag = () => `W/"${randomUUID()}"`;

export type Store = ReturnType<typeof createStore>;

export function createStore() {
  const items = new Map<string, Stored>();
  const all = () => [...items.values()];
  const get = (id: string) => items.get(id.toLowerCase());
  const ofType = (type: string) => all().filter((item) => equal(item.type, type));

  function requireGroupOf(id: string): void {
    const group = id.split('/').slice(0, 5).join('/');
    if (/\/resourceGroups\//i.test(group) && !get(group)) {
      throw new Refusal(404, 'ResourceGroupNotFound', `${group} could not be found.`);
    }
  }

  return {
    all,
    get,
    ofType,
    requireGroupOf,
    put(item: Stored): Stored {
      items.set(item.id.toLowerCase(), item);
      return item;
    },
    /** With everything under it. */
    remove(id: string): void {
      for (const key of items.keys()) if (under(key, id)) items.delete(key);
    },
    require(id: string): Stored {
      requireGroupOf(id);
      const item = get(id);
      if (!item) throw new Refusal(404, 'ResourceNotFound', `${id} was not found.`);
      return item;
    },
    checkLocks(id: string, action: 'write' | 'delete'): void {
      for (const lock of ofType('Microsoft.Authorization/locks')) {
        const scope = lock.id.split('/').slice(0, -4).join('/');
        const stops =
          action === 'delete'
            ? under(id, scope) || under(scope, id)
            : under(id, scope) && lock.properties.level === 'ReadOnly';
        if (stops)
          throw new Refusal(409, 'ScopeLocked', `${id} cannot ${action}: ${scope} is locked.`);
      }
    },
  };
}

export function checkEtag({ headers }: Call, etag: string | undefined): void {
  const [match, noneMatch] = [headers['if-match'], headers['if-none-match']];
  if ((match && match !== etag) || (noneMatch === '*' && etag)) {
    throw new Refusal(412, 'PreconditionFailed', 'The condition on the ETag was not met.');
  }
}
