/** Something that was put into the lab's account. */
export interface Thing {
  /** The kind that a finding on it has. */
  kind: string;
  /** Its `cloudId`. */
  id: string;
  name: string;
  exists(): Promise<boolean>;
}

export interface Seeded {
  things: Thing[];
  /** `<kind> <name>` of each, to compare with `existing()`. */
  all: string[];
  existing(): Promise<string[]>;
}

export function seeded<T extends object>(things: Thing[], more: T): Seeded & T {
  const label = ({ kind, name }: Thing) => `${kind} ${name}`;
  return {
    ...more,
    things,
    all: things.map(label),
    async existing() {
      const there = await Promise.all(things.map((it) => it.exists()));
      return things.filter((_, i) => there[i]).map(label);
    },
  };
}

/** `read` fails with a not-found error, or gives false, once it is gone. */
export function thing(kind: string, id = '', name: string, read: () => Promise<unknown>): Thing {
  const exists = () =>
    read().then(
      (reply) => reply !== false,
      (error: Error) => (/NotFound/.test(error.name) ? false : Promise.reject(error)),
    );
  return { kind, id, name, exists };
}
